// Types as they come off the wire.
#pragma once

#include <cstdint>
#include <string_view>

#include "core/column/type.h"
#include "core/status.h"

namespace gpudict::server {

inline constexpr uint64_t kMaxMessageBytes = 256 << 20;

// The part that a column plays in a call, which sets its limits and names it in errors.
struct Role {
  std::string_view name;
  bool is_key;

  uint64_t max_row_bytes() const { return is_key ? kMaxKeyBytes : kMaxValueBytes; }
};

inline constexpr Role kKeys{"keys", true};
inline constexpr Role kValues{"values", false};
inline constexpr Role kCodes{"codes", true};

// Refuses, with `reason`, what is not a type for `role`.
absl::StatusOr<Type> ReadType(int element, uint32_t dimension, Role role, Reason reason);

// Checks one row of strings, binary or IDs.
absl::Status CheckBytes(std::string_view bytes, uint64_t row, Type type, Role role);

}  // namespace gpudict::server
