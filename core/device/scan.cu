#include <numeric>

#include "common/status_macros.h"
#include "core/device/scan.h"

#ifdef __CUDACC__
#include <cub/device/device_scan.cuh>

#include "core/device/cub.cuh"
#endif

namespace gpudict {

absl::StatusOr<uint64_t> SizesToOffsets(Device& device, uint64_t* sizes, uint64_t count) {
  device.Fill(sizes + count, 0, sizeof *sizes);
#ifdef __CUDACC__
  if (device.is_gpu()) {
    GPUDICT_RETURN_IF_ERROR(RunCub(device, [&](void* temporary, size_t& bytes, auto stream) {
      return cub::DeviceScan::ExclusiveSum(temporary, bytes, sizes, count + 1, stream);
    }));
    return device.Read(sizes + count);
  }
#endif
  std::exclusive_scan(sizes, sizes + count + 1, sizes, uint64_t{0});
  return sizes[count];
}

}  // namespace gpudict
