#include "core/device/launch.cuh"
#include "core/sort/functors.h"

namespace gpudict {

GPUDICT_KERNEL(ReadRank);
GPUDICT_KERNEL(ConvertRanks);
GPUDICT_KERNEL(MeasureSharedStart);
GPUDICT_KERNEL(MakePrefixed);
GPUDICT_KERNEL(ReadSortedRows);

}  // namespace gpudict
