// Growing as far as memory allows.
#pragma once

#include <cstdint>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"

namespace gpudict {

// Tries `resize` with `wanted`, then with sizes ever closer to `needed`, until one works.
inline absl::Status ResizeWithin(uint64_t needed, uint64_t wanted,
                                 absl::FunctionRef<absl::Status(uint64_t)> resize) {
  while (true) {
    absl::Status status = resize(wanted);
    if (status.ok() || wanted <= needed) return status;
    const uint64_t slack = (wanted - needed) / 2;
    wanted = needed + (slack < needed / 64 ? 0 : slack);
  }
}

}  // namespace gpudict
