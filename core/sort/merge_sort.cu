#include <algorithm>

#include "core/device/cpu_device.h"
#include "core/sort/algorithms.h"

#ifdef __CUDACC__
#include <cub/device/device_merge_sort.cuh>

#include "core/device/cub.cuh"
#endif

namespace gpudict {

absl::Status MergeSort(Device& device, Prefixed* items, uint64_t count, PrefixedBefore before) {
  if (count < 2) return absl::OkStatus();
#ifdef __CUDACC__
  if (device.is_gpu()) {
    return RunCub(device, [&](void* temporary, size_t& bytes, auto stream) {
      return cub::DeviceMergeSort::StableSortKeys(temporary, bytes, items, count, before, stream);
    });
  }
#endif
  auto& cpu = static_cast<CpuDevice&>(device);
  uint64_t run = std::max<uint64_t>(count / cpu.threads() + 1, 1 << 14);
  cpu.ParallelFor(count, run, [&](uint64_t begin, uint64_t end) {
    std::stable_sort(items + begin, items + end, before);
  });
  for (; run < count; run *= 2) {
    cpu.ParallelFor(count, 2 * run, [&](uint64_t begin, uint64_t end) {
      std::inplace_merge(items + begin, items + std::min(begin + run, end), items + end, before);
    });
  }
  return absl::OkStatus();
}

}  // namespace gpudict
