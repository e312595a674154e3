// Stable sorting of keys, alone or with values.
#pragma once

#include "core/column/column.h"

namespace gpudict {

// Numbers sort by value with -0.0 below 0.0, everything else by its bytes. NaNs come last in
// either direction, as one canonical NaN. The columns are in scratch space and have no nulls, and
// keys are not vectors.
absl::StatusOr<Entries> Sort(Device& device, Entries entries, bool descending);

// The numbers of the rows of `keys`, in the order that Sort would put them.
absl::StatusOr<Column> SortedRows(Device& device, const ColumnView& keys, bool descending);

}  // namespace gpudict
