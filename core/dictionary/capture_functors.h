// The functor behind capture.h.
#pragma once

#include <cstdint>

#include "core/column/cells.h"
#include "core/column/order.h"

namespace gpudict {

struct FlagKeysInRange {
  Cells keys;
  bool are_numbers;
  NumberOrder order;
  // One cell each, or empty for no bound.
  Cells from;
  Cells to;
  uint8_t* flags;

  GPUDICT_HD bool Below(uint64_t row, const Cells& bound) const {
    return are_numbers ? order.Rank(keys.Word(row)) < order.Rank(bound.Word(0))
                       : Less(keys[row], bound[0]);
  }

  GPUDICT_HD void operator()(uint64_t row) const {
    flags[row] =
        (from.data == nullptr || !Below(row, from)) && (to.data == nullptr || Below(row, to));
  }
};

}  // namespace gpudict
