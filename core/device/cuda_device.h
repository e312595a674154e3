// One NVIDIA GPU as a Device, with one stream and one memory pool.
#pragma once

#include <cuda_runtime_api.h>

#include <cstdint>
#include <memory>

#include "core/device/device.h"

namespace gpudict {

class CudaContext;

class CudaDevice final : public Device {
 public:
  static absl::StatusOr<std::unique_ptr<Device>> Open(const DeviceOptions& options, int index);

  void Copy(void* to, const void* from, uint64_t bytes) override;
  void Fill(void* to, uint8_t byte, uint64_t bytes) override;
  void Synchronize() override;
  uint64_t Read(const uint64_t* word) override;
  uint64_t reserved_bytes() const override;

  // Also makes this GPU the calling thread's current one.
  cudaStream_t stream() const;
  // Ends the process on an error; see DeviceOptions::on_fatal_error.
  void Check(cudaError_t error) const;
  // A word on the device for a launch to reduce into, set to 0.
  uint64_t* ClearedCounter();

 private:
  CudaDevice(const DeviceOptions& options, Traits traits, std::shared_ptr<CudaContext> context);

  std::shared_ptr<CudaContext> context_;
};

}  // namespace gpudict
