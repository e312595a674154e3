// Prefix sums.
#pragma once

#include <cstdint>

#include "core/device/device.h"

namespace gpudict {

// Turns `count` sizes into the `count` + 1 offsets that they add up to, in place, and returns the
// last. Waits for the device.
absl::StatusOr<uint64_t> SizesToOffsets(Device& device, uint64_t* sizes, uint64_t count);

}  // namespace gpudict
