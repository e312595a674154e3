// The functors behind take.h.
#pragma once

#include "core/column/take.h"

namespace gpudict {

struct MeasureCells {
  Selection selection;
  uint64_t* sizes;

  GPUDICT_HD void operator()(uint64_t row) const {
    const bool present = selection.present == nullptr || selection.present[row] != 0;
    sizes[row] = present ? selection.sources[selection.references[row]].size : 0;
  }
};

struct GatherCells {
  Selection selection;
  Cells target;
  Lanes lanes;

  GPUDICT_HD void operator()(uint64_t thread) const {
    const uint64_t row = lanes.Row(thread);
    const bool present = selection.present == nullptr || selection.present[row] != 0;
    const Bytes to = target[row];
    const std::byte* from = present ? selection.sources[selection.references[row]].data : nullptr;
    lanes.Copy(thread, const_cast<std::byte*>(to.data), {from, to.size});
  }
};

// Widens or narrows. With no source, writes each row's own number.
struct CopyWords {
  Words from;
  Words to;

  GPUDICT_HD void operator()(uint64_t row) const { to.Set(row, from ? from[row] : row); }
};

struct ListFlaggedRows {
  // The number of flags before each row, and one more at the end.
  const uint64_t* offsets;
  Words rows;

  GPUDICT_HD void operator()(uint64_t row) const {
    if (offsets[row + 1] != offsets[row]) rows.Set(offsets[row], row);
  }
};

}  // namespace gpudict
