// Rows of a column on the host that several replies or log records share.
#pragma once

#include <cstdint>
#include <memory>

#include "core/column/column.h"

namespace gpudict::server {

struct Slice {
  std::shared_ptr<const Column> column;
  uint64_t first = 0;
  uint64_t rows = 0;

  static Slice All(std::shared_ptr<const Column> column) {
    const uint64_t rows = column ? column->rows : 0;
    return {std::move(column), 0, rows};
  }

  explicit operator bool() const { return column != nullptr; }

  // Where a row of the slice, or the one after the last, starts in the column's data.
  uint64_t Start(uint64_t row) const {
    return column->offsets ? column->offsets.as<uint64_t>()[first + row]
                           : (first + row) * column->type.width();
  }

  // In the packed form, give or take the fields' tags.
  uint64_t bytes() const {
    if (!column) return 0;
    return Start(rows) - Start(0) + (column->offsets ? (rows + 1) * 8 : 0) +
           (column->present ? rows / 8 + 1 : 0);
  }
};

}  // namespace gpudict::server
