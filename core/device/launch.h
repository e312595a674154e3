// Runs a functor for each index, as a kernel or on CPU threads.
//
// A functor is trivially copyable and has `GPUDICT_HD operator()(uint64_t index) const`. Indices
// run in any order and at once. Each functor is compiled once, by a GPUDICT_KERNEL line in a .cu
// file, which keeps nvcc away from the code that launches it.
// CPU threads call its `Prefetch(index)` some way ahead, if it has one.
#pragma once

#include <cstdint>

#include "core/device/device.h"

namespace gpudict {

enum class Fold { kNone, kSum, kMax };

template <typename Functor>
uint64_t LaunchAndFold(Device& device, uint64_t count, const Functor& functor, Fold fold);

template <typename Functor>
void Launch(Device& device, uint64_t count, const Functor& functor) {
  LaunchAndFold(device, count, functor, Fold::kNone);
}

// Waits for the launch, and gives the sum of what the functor returned.
template <typename Functor>
uint64_t Sum(Device& device, uint64_t count, const Functor& functor) {
  return LaunchAndFold(device, count, functor, Fold::kSum);
}

// Waits for the launch, and gives the most that the functor returned, or 0.
template <typename Functor>
uint64_t Max(Device& device, uint64_t count, const Functor& functor) {
  return LaunchAndFold(device, count, functor, Fold::kMax);
}

}  // namespace gpudict
