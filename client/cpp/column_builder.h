// Makes a Column that owns its buffers, a row or a column at a time.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/cord.h"
#include "client/cpp/bitmap.h"
#include "client/cpp/column.h"

namespace gpudict::client {

class ColumnBuilder {
 public:
  // With Element::kNone, the column that results does not exist.
  explicit ColumnBuilder(Element element, uint32_t dimension = 0);

  // Makes room for this many rows in all.
  void Reserve(uint64_t rows);
  // One row. Aborts if the type has a fixed width and `bytes` has another.
  void Append(std::string_view bytes);
  // Every row. Aborts if `column` has another type.
  void Append(const Column& column);
  // The same, for rows whose bytes are `data` rather than `layout.data`.
  void Append(const Column::Layout& layout, const absl::Cord& data);
  void AppendNull();

  Element element() const { return element_; }
  uint32_t dimension() const { return dimension_; }
  uint64_t rows() const { return rows_; }
  uint64_t data_bytes() const { return data_.size(); }
  Column Finish() &&;

 private:
  void AppendOffsetsAndValidity(const Column::Layout& layout);
  // Brings `validity_`, which ends after the last rows that could be null, up to `rows_`.
  void ExtendValidity() { validity_.Append(nullptr, 0, rows_ - validity_.size()); }

  Element element_;
  uint32_t dimension_;
  size_t row_width_;
  uint64_t rows_ = 0;
  std::string data_;
  std::vector<int64_t> offsets_;
  Bitmap validity_;
};

}  // namespace gpudict::client
