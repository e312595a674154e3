#include "client/cpp/shards/placement.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>

#include "common/shard_header.h"

namespace gpudict::client::shards {
namespace {

static_assert(kMaxShards - 1 <= std::numeric_limits<Owner>::max());

// Messages give no alignment.
template <typename T>
T LoadAt(const void* data, uint64_t index) {
  T value;
  std::memcpy(&value, static_cast<const char*>(data) + index * sizeof(T), sizeof(T));
  return value;
}

// SplitMix64's finaliser.
uint64_t Mix(uint64_t x) {
  x = (x ^ x >> 30) * 0xBF58'476D'1CE4'E5B9;
  x = (x ^ x >> 27) * 0x94D0'49BB'1331'11EB;
  return x ^ x >> 31;
}

uint32_t ShardOfHash(uint64_t hash, uint32_t shards) { return (hash >> 32) * shards >> 32; }

// What HashOf comes to for keys of 4 or 8 bytes, in loops that the compiler can vectorise.
[[gnu::target_clones("default", "arch=x86-64-v3", "arch=x86-64-v4")]] void PlaceWords(
    const void* __restrict words, size_t width, uint64_t rows, uint32_t shards,
    Owner* __restrict owners) {
  if (width == 8) {
    for (uint64_t row = 0; row < rows; ++row) {
      owners[row] = ShardOfHash(Mix(8 ^ LoadAt<uint64_t>(words, row)), shards);
    }
  } else {
    for (uint64_t row = 0; row < rows; ++row) {
      owners[row] = ShardOfHash(Mix(4 ^ LoadAt<uint32_t>(words, row)), shards);
    }
  }
}

template <typename Float>
std::string_view IdentityOfFloat(std::string_view bytes) {
  static constexpr Float kNan = std::numeric_limits<Float>::quiet_NaN();
  if (!std::isnan(LoadAt<Float>(bytes.data(), 0))) return bytes;
  return {reinterpret_cast<const char*>(&kNan), sizeof(Float)};
}

}  // namespace

std::string_view IdentityOf(const Column& keys, uint64_t row) {
  const std::string_view bytes = keys.bytes(row);
  if (keys.element() == Element::kFloat32) return IdentityOfFloat<float>(bytes);
  return keys.element() == Element::kFloat64 ? IdentityOfFloat<double>(bytes) : bytes;
}

uint64_t HashOf(std::string_view identity) {
  const size_t size = identity.size();
  uint64_t hash = size;
  for (size_t i = 0; i < size / 8; ++i) hash = Mix(hash ^ LoadAt<uint64_t>(identity.data(), i));
  if (size % 8 == 0) return hash;
  uint64_t rest = 0;
  if (size > 8) {
    rest = LoadAt<uint64_t>(identity.data() + size - 8, 0) >> (64 - size % 8 * 8);
  } else {
    for (size_t i = 0; i < size; ++i) rest |= uint64_t{static_cast<uint8_t>(identity[i])} << 8 * i;
  }
  return Mix(hash ^ rest);
}

void PlaceKeys(const Column& keys, uint32_t shards, Owner* owners) {
  const Column::Layout layout = keys.layout();
  switch (layout.element) {
    case Element::kInt64:
    case Element::kUint64:
    case Element::kInt32:
    case Element::kUint32:
      return PlaceWords(layout.data, WidthOf(layout.element), layout.rows, shards, owners);
    case Element::kString:
    case Element::kBinary:
      for (uint64_t row = 0; row < layout.rows; ++row) {
        const char* bytes = static_cast<const char*>(layout.data);
        const std::string_view key(bytes + layout.offsets[row], bytes + layout.offsets[row + 1]);
        owners[row] = ShardOfHash(HashOf(key), shards);
      }
      return;
    default:
      for (uint64_t row = 0; row < layout.rows; ++row) {
        owners[row] = ShardOfHash(HashOf(IdentityOf(keys, row)), shards);
      }
  }
}

void PlaceCodes(const Column& codes, uint32_t shards, Owner* owners) {
  // Whichever shard gets them will refuse them.
  if (codes.element() != Element::kInt64) return PlaceKeys(codes, shards, owners);
  const Column::Layout layout = codes.layout();
  // Spares a division for each row. The quotient that it gives is at most one too low.
  const __uint128_t reciprocal = UINT64_MAX / shards;
  for (uint64_t row = 0; row < layout.rows; ++row) {
    const auto code = LoadAt<uint64_t>(layout.data, row);
    const uint64_t rest = code - static_cast<uint64_t>(code * reciprocal >> 64) * shards;
    owners[row] = std::min(rest, rest - shards);
  }
}

}  // namespace gpudict::client::shards
