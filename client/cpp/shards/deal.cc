#include "client/cpp/shards/deal.h"

#include <immintrin.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <utility>

namespace gpudict::client::shards {
namespace {

// Vectors take a pass for each shard, which beyond this many is slower than going row by row.
constexpr size_t kMostPasses = 8;
// The owners of so many rows fill a vector.
constexpr size_t kGroupRows = sizeof(__m256i);
static_assert(kOverrun >= sizeof(__m256i));

// For each set of a vector's rows, as a mask, how its eight 32-bit lanes are to be permuted.
template <size_t kWidth>
struct Permutations {
  static constexpr size_t kRows = sizeof(__m256i) / kWidth;
  using Lanes = std::array<int32_t, 8>;

  constexpr Permutations() {
    for (size_t mask = 0; mask < packing.size(); ++mask) {
      int32_t packed = 0;
      for (int32_t lane = 0; lane < 8; ++lane) {
        if ((mask >> (lane / (kWidth / 4)) & 1) == 0) continue;
        packing[mask][packed] = lane;
        spreading[mask][lane] = packed++ | INT32_MIN;
      }
    }
  }

  // Moves the set's rows to the front.
  alignas(__m256i) std::array<Lanes, 1 << kRows> packing{};
  // Moves them back. The sign marks their lanes.
  alignas(__m256i) std::array<Lanes, 1 << kRows> spreading{};
};

template <size_t kWidth>
constexpr Permutations<kWidth> kPermutations;

// NOLINTBEGIN(portability-simd-intrinsics): the standard has no permutation by a mask.
[[gnu::target("avx2")]] __m256i LoadVector(const void* from) {
  return _mm256_loadu_si256(static_cast<const __m256i*>(from));
}

[[gnu::target("avx2")]] uint32_t RowsOwnedBy(Owner shard, const Owner* group) {
  return _mm256_movemask_epi8(
      _mm256_cmpeq_epi8(LoadVector(group), _mm256_set1_epi8(static_cast<char>(shard))));
}

[[gnu::target("avx2")]] uint32_t CountOne(std::span<const Owner> groups, Owner shard) {
  uint32_t count = 0;
  for (size_t first = 0; first < groups.size(); first += kGroupRows) {
    count += std::popcount(RowsOwnedBy(shard, &groups[first]));
  }
  return count;
}

// One shard's part in a group of Deal if `rows` is const, and otherwise of Collect.
template <size_t kWidth, typename Row, typename Dealt>
[[gnu::target("avx2")]] Dealt* MoveOwned(Row* rows, uint32_t owned, bool is_first, Dealt* cursor) {
  constexpr size_t kRows = Permutations<kWidth>::kRows;
#pragma GCC unroll 8
  for (size_t row = 0; row < kGroupRows; row += kRows, rows += sizeof(__m256i)) {
    const uint32_t mask = owned >> row & ((1 << kRows) - 1);
    if constexpr (std::is_const_v<Row>) {
      const __m256i lanes = LoadVector(&kPermutations<kWidth>.packing[mask]);
      _mm256_storeu_si256(reinterpret_cast<__m256i*>(cursor),
                          _mm256_permutevar8x32_epi32(LoadVector(rows), lanes));
    } else {
      const __m256i lanes = LoadVector(&kPermutations<kWidth>.spreading[mask]);
      __m256 result = _mm256_castsi256_ps(_mm256_permutevar8x32_epi32(LoadVector(cursor), lanes));
      // The first shard fills every lane, so that nothing unwritten is read.
      if (!is_first) {
        result = _mm256_blendv_ps(_mm256_castsi256_ps(LoadVector(rows)), result,
                                  _mm256_castsi256_ps(lanes));
      }
      _mm256_storeu_ps(reinterpret_cast<float*>(rows), result);
    }
    cursor += std::popcount(mask) * kWidth;
  }
  return cursor;
}

// Neither side is likely to be in this core's cache, so both are fetched while it works.
template <size_t kWidth, typename Row, typename Dealt>
[[gnu::target("avx2")]] void MoveGroups(Row* rows, std::span<const Owner> groups,
                                        std::span<Dealt*> cursors) {
  constexpr size_t kLine = 64;
  constexpr size_t kAhead = 1024;
  for (size_t first = 0; first < groups.size(); first += kGroupRows, rows += kGroupRows * kWidth) {
    for (size_t at = 0; at < kGroupRows * kWidth; at += kLine)
      __builtin_prefetch(rows + 2 * kAhead + at);
    for (size_t shard = 0; shard < cursors.size(); ++shard) {
      for (const size_t at : {kAhead, kAhead + kLine}) __builtin_prefetch(cursors[shard] + at);
      cursors[shard] =
          MoveOwned<kWidth>(rows, RowsOwnedBy(shard, &groups[first]), shard == 0, cursors[shard]);
    }
  }
}

// At least 32 bits from `first` on.
uint64_t BitsFrom(std::string_view part, uint32_t first) {
  uint64_t word = UINT64_MAX;
  if (first / 8 + sizeof(word) <= part.size()) {
    std::memcpy(&word, &part[first / 8], sizeof(word));
  } else if (!part.empty()) {
    part.copy(reinterpret_cast<char*>(&word), sizeof(word), first / 8);
  }
  return word >> first % 8;
}

[[gnu::target("avx2,bmi2")]] void CollectGroupsOfBits(char* bits, std::span<const Owner> groups,
                                                      std::span<const std::string_view> parts,
                                                      std::span<uint32_t> cursors) {
  for (size_t first = 0; first < groups.size(); first += kGroupRows) {
    uint32_t word = 0;
    for (size_t shard = 0; shard < parts.size(); ++shard) {
      const uint32_t owned = RowsOwnedBy(shard, &groups[first]);
      word |= _pdep_u32(BitsFrom(parts[shard], cursors[shard]), owned);
      cursors[shard] += std::popcount(owned);
    }
    std::memcpy(bits + first / 8, &word, sizeof(word));
  }
}
// NOLINTEND(portability-simd-intrinsics)

// The first rows, as far as vectors can take them.
std::span<const Owner> GroupsOf(std::span<const Owner> owners, size_t shards) {
  const bool pays =
      shards <= kMostPasses && __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2");
  return owners.first(pays ? owners.size() / kGroupRows * kGroupRows : 0);
}

template <typename Row, typename Dealt>
void MoveRows(Row* rows, size_t width, std::span<const Owner> owners, std::span<Dealt*> cursors) {
  const auto groups = GroupsOf(owners, width == 4 || width == 8 ? cursors.size() : SIZE_MAX);
  if (!groups.empty()) {
    width == 8 ? MoveGroups<8>(rows, groups, cursors) : MoveGroups<4>(rows, groups, cursors);
  }
  WithWidth(width, [=](auto size) {
    Row* row = rows + groups.size() * size;
    for (const Owner owner : owners.subspan(groups.size())) {
      Dealt* const dealt = std::exchange(cursors[owner], cursors[owner] + size);
      if constexpr (std::is_const_v<Row>) {
        std::memcpy(dealt, row, size);
      } else {
        std::memcpy(row, dealt, size);
      }
      row += size;
    }
  });
}

}  // namespace

void CountOwners(std::span<const Owner> owners, std::span<uint32_t> counts) {
  const std::span<const Owner> groups = GroupsOf(owners, counts.size());
  for (size_t shard = 0; !groups.empty() && shard < counts.size(); ++shard) {
    counts[shard] += CountOne(groups, shard);
  }
  for (const Owner owner : owners.subspan(groups.size())) ++counts[owner];
}

void Deal(const char* rows, size_t width, std::span<const Owner> owners, std::span<char*> cursors) {
  MoveRows(rows, width, owners, cursors);
}

void Collect(char* rows, size_t width, std::span<const Owner> owners,
             std::span<const char*> cursors) {
  MoveRows(rows, width, owners, cursors);
}

void CollectBits(char* bits, std::span<const Owner> owners, std::span<const std::string_view> parts,
                 std::span<uint32_t> cursors) {
  const std::span<const Owner> groups = GroupsOf(owners, parts.size());
  if (!groups.empty()) CollectGroupsOfBits(bits, groups, parts, cursors);
  for (size_t first = groups.size(); first < owners.size(); first += 8) {
    unsigned byte = 0;
    for (size_t row = first; row < std::min(first + 8, owners.size()); ++row) {
      byte |= (BitsFrom(parts[owners[row]], cursors[owners[row]]++) & 1) << row % 8;
    }
    bits[first / 8] = static_cast<char>(byte);
  }
}

}  // namespace gpudict::client::shards
