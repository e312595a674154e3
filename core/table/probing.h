// Finding one key and claiming a slot for one key.
//
// A launch does one kind of thing to a table. So while keys are claimed, a slot only goes from
// empty to full, and a stale read of a bucket costs at worst a failed swap.
#pragma once

#include <cstdint>
#include <cuda/std/bit>

#include "core/table/keys.h"

namespace gpudict {

#ifdef __CUDA_ARCH__
// A thread's own loads would fetch a bucket's halves in two requests, and requests run out before
// bandwidth does. So while a warp is together, each pair of threads fetches both halves of one
// bucket at once, then of the other, and they swap.
__device__ __forceinline__ void LoadBucket(const uint4* own, uint4 (&parts)[4]) {
  if (__activemask() != ~0U) {
    GPUDICT_UNROLL
    for (uint32_t i = 0; i < 4; ++i) parts[i] = own[i];
    return;
  }
  const bool odd = threadIdx.x % 2 != 0;
  const auto* other =
      reinterpret_cast<const uint4*>(__shfl_xor_sync(~0U, reinterpret_cast<uintptr_t>(own), 1));
  const uint4* of_even = odd ? other + 2 : own;
  const uint4* of_odd = odd ? own + 2 : other;
  __builtin_assume(__isGlobal(of_even) && __isGlobal(of_odd));
  const uint4 even_parts[2] = {of_even[0], of_even[1]};
  const uint4 odd_parts[2] = {of_odd[0], of_odd[1]};
  GPUDICT_UNROLL
  for (uint32_t i = 0; i < 2; ++i) {
    const uint4 give = odd ? even_parts[i] : odd_parts[i];
    const uint4 got = {__shfl_xor_sync(~0U, give.x, 1), __shfl_xor_sync(~0U, give.y, 1),
                       __shfl_xor_sync(~0U, give.z, 1), __shfl_xor_sync(~0U, give.w, 1)};
    parts[i] = odd ? got : even_parts[i];
    parts[i + 2] = odd ? odd_parts[i] : got;
  }
}
#endif

// A copy of one bucket. Indexed only by constants, so that a GPU keeps it in registers.
template <typename Word>
class Bucket {
 public:
  static constexpr uint32_t kSlots = kBucketBytes / (2 * sizeof(Word));
  static constexpr Word kEmpty = ~Word{0};

  GPUDICT_HD Bucket(const TableView& table, uint32_t index)
      : address_(reinterpret_cast<Word*>(table.buckets + uint64_t{index} * kBucketBytes)) {
#ifdef __CUDA_ARCH__
    uint4 parts[4];
    LoadBucket(reinterpret_cast<const uint4*>(address_), parts);
    memcpy(words_, parts, kBucketBytes);
#else
    GPUDICT_UNROLL
    for (uint32_t i = 0; i < kSlots; ++i) words_[2 * i] = Atomic(address_[2 * i]).load(kRelaxed);
#endif
  }

  GPUDICT_HD static void Store(const TableView& table, uint64_t index,
                               const Word (&words)[2 * kSlots]) {
    std::byte* bucket = table.buckets + index * kBucketBytes;
#ifdef __CUDA_ARCH__
    GPUDICT_UNROLL
    for (uint32_t i = 0; i < kBucketBytes / 16; ++i) {
      uint4 part;
      memcpy(&part, &words[i * 16 / sizeof(Word)], 16);
      reinterpret_cast<uint4*>(bucket)[i] = part;
    }
#else
    std::memcpy(bucket, words, kBucketBytes);
#endif
  }

  // These give a bit a slot.
  template <typename Key>
  GPUDICT_HD uint32_t Resembling(const Key& key) const {
    uint32_t slots = 0;
    GPUDICT_UNROLL
    for (uint32_t i = 0; i < kSlots; ++i) slots |= uint32_t{key.Resembles(words_[2 * i])} << i;
    return slots;
  }
  GPUDICT_HD uint32_t Empty() const {
    uint32_t slots = 0;
    GPUDICT_UNROLL
    for (uint32_t i = 0; i < kSlots; ++i) slots |= uint32_t{words_[2 * i] == kEmpty} << i;
    return slots;
  }

  GPUDICT_HD Word key(uint32_t slot) const { return Select(slot, 0); }
  GPUDICT_HD Word payload(uint32_t slot) const { return Select(slot, 1); }
  // The slot in the table itself: its key word, then its payload.
  GPUDICT_HD Word* address(uint32_t slot) const { return address_ + 2 * slot; }

 private:
  GPUDICT_HD Word Select(uint32_t slot, uint32_t field) const {
#ifdef __CUDA_ARCH__
    Word word = words_[field];
    GPUDICT_UNROLL
    for (uint32_t i = 1; i < kSlots; ++i) word = slot == i ? words_[2 * i + field] : word;
    return word;
#else
    return field == 0 ? words_[2 * slot] : Atomic(address(slot)[1]).load(kRelaxed);
#endif
  }

  Word* address_;
  Word words_[2 * kSlots];
};

template <typename Word>
struct Hit {
  uint64_t slot = kNoSlot;
  Word key = 0;
  Word payload = 0;

  GPUDICT_HD bool found() const { return slot != kNoSlot; }
};

template <typename Key, typename Word = typename Key::Word>
GPUDICT_HD Hit<Word> FindInBucket(const Bucket<Word>& bucket, const Path& path, const Keys& keys,
                                  const Key& key) {
  for (uint32_t slots = bucket.Resembling(key); slots != 0; slots &= slots - 1) {
    const uint32_t i = cuda::std::countr_zero(slots);
    if (key.Confirm(keys, bucket.key(i))) {
      return {uint64_t{path.bucket()} * Bucket<Word>::kSlots + i, bucket.key(i), bucket.payload(i)};
    }
  }
  return {};
}

template <typename Key, typename Word = typename Key::Word>
GPUDICT_HD Hit<Word> FindKey(const TableView& table, const Keys& keys, const Key& key) {
  Path path = key.path(table);
  while (true) {
    const Bucket<Word> bucket(table, path.bucket());
    const Hit<Word> hit = FindInBucket(bucket, path, keys, key);
    if (hit.found()) return hit;
    // Without holes, a bucket with room settles it and spares the read of the overflow bits.
    if (!table.has_holes && bucket.Empty() != 0) return {};
    if (!path.Overflowed(table) || !path.Advance(table)) return {};
  }
}

// Whether one atomic can fill both words of a slot.
template <typename Word>
inline constexpr bool kHasWideSwap =
#if defined(__CUDA_ARCH__)
    sizeof(Word) == 4 || __CUDA_ARCH__ >= 900;
#else
    false;
#endif

// Puts a key in a slot if it is still empty, and returns the key word that was there. The payload
// goes in at once, while the slot is in the cache, unless it is what the slot holds anyway.
template <typename Word>
GPUDICT_HD Word TakeSlot(Word* slot, Word old_payload, Word key, Word payload) {
  constexpr Word kEmpty = Bucket<Word>::kEmpty;
  if constexpr (kHasWideSwap<Word>) {
#ifdef __CUDA_ARCH__
    using Pair = cuda::std::conditional_t<sizeof(Word) == 4, uint64_t, __uint128_t>;
    constexpr int kShift = 8 * sizeof(Word);
    const Pair expected = Pair{old_payload} << kShift | kEmpty;
    const Pair desired = Pair{payload} << kShift | key;
    if constexpr (sizeof(Word) == 4) {
      return static_cast<Word>(CompareAndSwap(*reinterpret_cast<Pair*>(slot), expected, desired));
    } else {
      return static_cast<Word>(atomicCAS(reinterpret_cast<Pair*>(slot), expected, desired));
    }
#endif
  } else {
    const Word before = CompareAndSwap(slot[0], kEmpty, key);
    if (before == kEmpty && payload != old_payload) Atomic(slot[1]).store(payload, kRelaxed);
    return before;
  }
}

struct Claim {
  uint64_t slot;
  // Whether this call put the key there.
  bool is_new;
};

// Equal keys try the same slots in the same order, so all of them end in the one that the first
// of them took. The table must have room.
template <typename Key, typename Word = typename Key::Word>
GPUDICT_HD Claim ClaimKey(const TableView& table, const Keys& keys, const Key& key, Word payload) {
  if (table.has_holes) {
    // The key may lie beyond a freed slot.
    if (const Hit<Word> hit = FindKey(table, keys, key); hit.found()) return {hit.slot, false};
  }
  for (Path path = key.path(table);; path.Advance(table)) {
    const Bucket<Word> bucket(table, path.bucket());
    if (const Hit<Word> hit = FindInBucket(bucket, path, keys, key); hit.found()) {
      return {hit.slot, false};
    }
    for (uint32_t slots = bucket.Empty(); slots != 0; slots &= slots - 1) {
      const uint32_t i = cuda::std::countr_zero(slots);
      const uint64_t slot = uint64_t{path.bucket()} * Bucket<Word>::kSlots + i;
      const Word before = TakeSlot(bucket.address(i), bucket.payload(i), key.word(), payload);
      if (before == Bucket<Word>::kEmpty) {
        if (table.overflow != nullptr) key.path(table).MarkUpTo(table, path.bucket());
        return {slot, true};
      }
      if (key.Resembles(before) && key.Confirm(keys, before)) return {slot, false};
    }
  }
}

template <typename Word>
GPUDICT_HD Word* SlotWords(const TableView& table, uint64_t slot) {
  return reinterpret_cast<Word*>(table.buckets) + 2 * slot;
}

// Starts a CPU's read of the first bucket of a row's key.
template <typename Key>
void PrefetchBucket(const TableView& table, const Keys& keys, uint64_t row) {
  const uint64_t bucket = Key::InBatch(table, keys, row).path(table).bucket();
  __builtin_prefetch(table.buckets + bucket * kBucketBytes);
}

}  // namespace gpudict
