// The inner loops that move rows of a fixed width between one array and one for each shard.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <type_traits>

#include "client/cpp/shards/placement.h"

namespace gpudict::client::shards {

// How many bytes past a shard's rows Deal may write, and Collect may read.
inline constexpr size_t kOverrun = 32;

// Adds to each shard's count.
void CountOwners(std::span<const Owner> owners, std::span<uint32_t> counts);

// Copies each row to its owner's cursor, and advances that.
void Deal(const char* rows, size_t width, std::span<const Owner> owners, std::span<char*> cursors);
// The reverse.
void Collect(char* rows, size_t width, std::span<const Owner> owners,
             std::span<const char*> cursors);

// The same for bits, whose cursors count from the start of each part. A part that is empty has only
// ones.
void CollectBits(char* bits, std::span<const Owner> owners, std::span<const std::string_view> parts,
                 std::span<uint32_t> cursors);

// Calls `copy` with the width, as a constant if it is a common one.
template <typename Copy>
void WithWidth(size_t width, Copy copy) {
  if (width == 8) return copy(std::integral_constant<size_t, 8>());
  if (width == 4) return copy(std::integral_constant<size_t, 4>());
  if (width == 16) return copy(std::integral_constant<size_t, 16>());
  copy(width);
}

}  // namespace gpudict::client::shards
