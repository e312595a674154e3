// The definitions behind launch.h, for .cu files.
#pragma once

#include <algorithm>
#include <atomic>
#include <type_traits>

#include "core/device/atomics.h"
#include "core/device/cpu_device.h"
#include "core/device/cuda_device.h"
#include "core/device/launch.h"

#define GPUDICT_KERNEL(...) \
  template uint64_t LaunchAndFold(Device&, uint64_t, const __VA_ARGS__&, Fold)

namespace gpudict {
namespace launch_internal {

template <typename Functor>
inline constexpr bool kReturns = !std::is_void_v<std::invoke_result_t<const Functor&, uint64_t>>;

GPUDICT_HD uint64_t Combine(Fold fold, uint64_t a, uint64_t b) {
  if (fold == Fold::kMax) return a > b ? a : b;
  return a + b;
}

template <typename Functor>
GPUDICT_HD void Step(const Functor& functor, uint64_t index, Fold fold, uint64_t& result) {
  if constexpr (kReturns<Functor>) {
    result = Combine(fold, result, functor(index));
  } else {
    functor(index);
  }
}

GPUDICT_HD void Publish(Fold fold, uint64_t result, uint64_t& total) {
  if (result == 0) return;
  if (fold == Fold::kMax) {
    Atomic(total).fetch_max(result, kRelaxed);
  } else {
    Atomic(total).fetch_add(result, kRelaxed);
  }
}

template <typename Functor>
uint64_t RunOnCpu(CpuDevice& device, uint64_t count, const Functor& shared, Fold fold) {
  constexpr uint64_t kGrain = 8192;
  constexpr uint64_t kLookAhead = 16;
  uint64_t total = 0;
  device.ParallelFor(count, kGrain, [&](uint64_t begin, uint64_t end) __attribute__((flatten)) {
    // A copy of its own lets the compiler keep the functor's fields in registers.
    const Functor functor = shared;
    uint64_t result = 0;
    for (uint64_t index = begin; index < end; ++index) {
      if constexpr (requires { functor.Prefetch(index); }) {
        if (index + kLookAhead < end) functor.Prefetch(index + kLookAhead);
      }
      Step(functor, index, fold, result);
    }
    Publish(fold, result, total);
  });
  return total;
}

#ifdef __CUDACC__
inline constexpr unsigned kBlockThreads = 256;

template <typename Functor>
__global__ void __launch_bounds__(kBlockThreads)
    Kernel(const __grid_constant__ Functor functor, uint64_t count, Fold fold, uint64_t* total) {
  uint64_t result = 0;
  const uint64_t stride = uint64_t{gridDim.x} * kBlockThreads;
  for (uint64_t i = uint64_t{blockIdx.x} * kBlockThreads + threadIdx.x; i < count; i += stride) {
    Step(functor, i, fold, result);
  }
  if (fold == Fold::kNone) return;
  for (int distance = 16; distance > 0; distance /= 2) {
    result = Combine(fold, result, __shfl_down_sync(~0U, result, distance));
  }
  if (threadIdx.x % 32 == 0) Publish(fold, result, *total);
}

template <typename Functor>
uint64_t RunOnGpu(CudaDevice& device, uint64_t count, const Functor& functor, Fold fold) {
  // Few enough that the warps' atomics on `total` cost nothing, enough to even out the last wave.
  constexpr uint64_t kMaxBlocks = 32768;
  const auto blocks = static_cast<unsigned>(std::min((count - 1) / kBlockThreads + 1, kMaxBlocks));
  uint64_t* total = fold == Fold::kNone ? nullptr : device.ClearedCounter();
  Kernel<<<blocks, kBlockThreads, 0, device.stream()>>>(functor, count, fold, total);
  device.Check(cudaGetLastError());
  return total == nullptr ? 0 : device.Read(total);
}
#endif

}  // namespace launch_internal

template <typename Functor>
uint64_t LaunchAndFold(Device& device, uint64_t count, const Functor& functor, Fold fold) {
  if (count == 0) return 0;
  device.CountLaunch();
#ifdef __CUDACC__
  if (device.is_gpu()) {
    return launch_internal::RunOnGpu(static_cast<CudaDevice&>(device), count, functor, fold);
  }
#endif
  return launch_internal::RunOnCpu(static_cast<CpuDevice&>(device), count, functor, fold);
}

}  // namespace gpudict
