// Reading, comparing and copying unaligned byte strings a word at a time.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>

#include "core/column/words.h"

namespace gpudict {

struct Bytes {
  const std::byte* data;
  uint32_t size;

  // The up to 8 bytes from `at`, little-endian and zero-padded. Needs `at` < `size`.
  GPUDICT_HD uint64_t WordAt(uint32_t at) const {
    const uint32_t count = size - at < 8 ? size - at : 8;
#ifdef __CUDA_ARCH__
    // A GPU has no unaligned loads. Buffers are padded, so the aligned words around are readable.
    const auto skip = static_cast<uint32_t>(reinterpret_cast<uintptr_t>(data + at) % 8);
    const std::byte* aligned = data + at - skip;
    uint64_t word = As<uint64_t>(aligned) >> (8 * skip);
    if (skip + count > 8) word |= As<uint64_t>(aligned + 8) << (64 - 8 * skip);
    return word & (~uint64_t{0} >> (64 - 8 * count));
#else
    uint64_t word = 0;
    if (size >= 8) {
      std::memcpy(&word, data + at + count - 8, 8);
      return word >> (64 - 8 * count);
    }
    for (uint32_t i = 0; i < count; ++i) word |= static_cast<uint64_t>(data[at + i]) << (8 * i);
    return word;
#endif
  }

  // WordAt as a number that orders as the bytes do; 0 past the end.
  GPUDICT_HD uint64_t BigEndianAt(uint32_t at) const {
    if (at >= size) return 0;
    const uint64_t word = WordAt(at);
#ifdef __CUDA_ARCH__
    return uint64_t{__byte_perm(word, 0, 0x0123)} << 32 | __byte_perm(word >> 32, 0, 0x0123);
#else
    return __builtin_bswap64(word);
#endif
  }
};

GPUDICT_HD bool Equal(Bytes a, Bytes b) {
  if (a.size != b.size) return false;
  uint64_t difference = 0;
  for (uint32_t at = 0; at < a.size; at += 8) difference |= a.WordAt(at) ^ b.WordAt(at);
  return difference == 0;
}

// The first `from` bytes are known to be the same.
GPUDICT_HD bool Less(Bytes a, Bytes b, uint32_t from = 0) {
  for (uint32_t at = from; at < a.size && at < b.size; at += 8) {
    const uint64_t left = a.BigEndianAt(at);
    const uint64_t right = b.BigEndianAt(at);
    if (left != right) return left < right;
  }
  return a.size < b.size;
}

// Shares each row of a copy among 2^`shift` neighbouring threads, so that a GPU moves long rows
// with coalesced accesses.
struct Lanes {
  uint32_t shift = 0;

  static Lanes For(bool gpu, uint64_t bytes, uint64_t rows) {
    Lanes lanes;
    while (gpu && lanes.shift < 10 && (rows * 32 << lanes.shift) <= bytes) ++lanes.shift;
    return lanes;
  }

  uint64_t Threads(uint64_t rows) const { return rows << shift; }
  GPUDICT_HD uint64_t Row(uint64_t thread) const { return thread >> shift; }

  // Does `thread`'s share of the copy. Null data stands for zeros.
  GPUDICT_HD void Copy([[maybe_unused]] uint64_t thread, std::byte* to, Bytes from) const {
#ifdef __CUDA_ARCH__
    const uint32_t lanes = 1U << shift;
    const uint32_t lane = thread & (lanes - 1);
    const auto target = reinterpret_cast<uintptr_t>(to);
    const bool zeros = from.data == nullptr;
    if ((target | reinterpret_cast<uintptr_t>(from.data) | from.size) % 16 == 0) {
      for (uint32_t at = 16 * lane; at < from.size; at += 16 * lanes) {
        As<uint4>(to + at) = zeros ? uint4{} : As<uint4>(from.data + at);
      }
      return;
    }
    // Each step fills what lies in one aligned word of the target.
    const uint32_t skip = target % 8;
    for (uint32_t edge = 8 * lane; edge < skip + from.size; edge += 8 * lanes) {
      uint32_t at = edge == 0 ? 0 : edge - skip;
      const uint32_t end = min(edge + 8 - skip, from.size);
      if (at == end) break;
      uint64_t word = zeros ? 0 : from.WordAt(at);
      while (at < end) {
        const uint32_t alignment = 1U << (__ffs(static_cast<int>((skip + at) | 8)) - 1);
        const uint32_t width = min(alignment, 0x80000000U >> __clz(static_cast<int>(end - at)));
        StoreWord(to + at, width, word);
        word >>= 8 * width % 64;
        at += width;
      }
    }
#else
    if (from.data == nullptr) {
      std::memset(to, 0, from.size);
    } else {
      std::memcpy(to, from.data, from.size);
    }
#endif
  }
};

}  // namespace gpudict
