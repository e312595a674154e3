// Makes a Column that owns its buffers, a row or a column at a time.
#pragma once

#include <cstdint>
#include <memory>
#include <string_view>

#include "client/cpp/column.h"

namespace gpudict::client {

class ColumnBuilder {
 public:
  explicit ColumnBuilder(Element element, uint32_t dimension = 0);
  ColumnBuilder(ColumnBuilder&&) noexcept;
  ColumnBuilder& operator=(ColumnBuilder&&) noexcept;
  ~ColumnBuilder();

  // Makes room for this many rows in all.
  void Reserve(uint64_t rows);
  // One row. Aborts if the type has a fixed width and `bytes` has another.
  void Append(std::string_view bytes);
  // Every row. Aborts if `column` has another type.
  void Append(const Column& column);
  void AppendNull();

  uint64_t rows() const;
  Column Finish() &&;

 private:
  friend class ColumnReader;
  struct Buffers;
  std::unique_ptr<Buffers> buffers_;
};

}  // namespace gpudict::client
