#include "core/device/launch.cuh"
#include "core/table/functors.h"
#include "core/table/leader_functors.h"

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a template.
#define GPUDICT_KERNEL_FOR_KEYS(Functor)      \
  GPUDICT_KERNEL(Functor<WordKey<uint32_t>>); \
  GPUDICT_KERNEL(Functor<WordKey<uint64_t>>); \
  GPUDICT_KERNEL(Functor<BytesKey>)
// NOLINTEND(bugprone-macro-parentheses)

namespace gpudict {

GPUDICT_KERNEL_FOR_KEYS(FindRows);
GPUDICT_KERNEL_FOR_KEYS(ClaimRows);
GPUDICT_KERNEL_FOR_KEYS(EraseRows);
GPUDICT_KERNEL(GatherBuckets<WordKey<uint32_t>>);
GPUDICT_KERNEL(GatherBuckets<WordKey<uint64_t>>);
GPUDICT_KERNEL_FOR_KEYS(ScatterSlots);
GPUDICT_KERNEL_FOR_KEYS(MarkOverflow);
GPUDICT_KERNEL_FOR_KEYS(RankRows);
GPUDICT_KERNEL(CountEntries<uint32_t>);
GPUDICT_KERNEL(CountEntries<uint64_t>);
GPUDICT_KERNEL(ListEntries<uint32_t>);
GPUDICT_KERNEL(ListEntries<uint64_t>);
GPUDICT_KERNEL(ReadLeaders);
GPUDICT_KERNEL(FlagLeaders);

}  // namespace gpudict
