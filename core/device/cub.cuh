// Calling CUB's device-wide algorithms.
#pragma once

#include "common/status_macros.h"
#include "core/device/cuda_device.h"

namespace gpudict {

// `algorithm(temporary, bytes, stream)` is called to size its temporary storage, then to run.
template <typename Algorithm>
absl::Status RunCub(Device& device, const Algorithm& algorithm) {
  auto& gpu = static_cast<CudaDevice&>(device);
  size_t bytes = 0;
  gpu.Check(algorithm(nullptr, bytes, gpu.stream()));
  GPUDICT_ASSIGN_OR_RETURN(const Buffer temporary, gpu.Allocate(bytes));
  gpu.Check(algorithm(temporary.data(), bytes, gpu.stream()));
  return absl::OkStatus();
}

}  // namespace gpudict
