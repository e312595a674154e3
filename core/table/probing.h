// Finding one key and claiming a slot for one key.
//
// A launch does one kind of thing to a table. So while keys are claimed, a slot only goes from
// empty to full, and a stale read of a bucket costs at worst a failed swap.
#pragma once

#include <cstdint>
#include <cuda/std/bit>

#include "core/table/bucket.h"
#include "core/table/keys.h"

namespace gpudict {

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

// Whether most of the threads that run with this one on a GPU say so.
GPUDICT_HD bool MostAgree([[maybe_unused]] bool vote) {
#ifdef __CUDA_ARCH__
  return __popc(__ballot_sync(__activemask(), vote)) > 20;
#else
  return false;
#endif
}

template <typename Key, typename Word = typename Key::Word>
GPUDICT_HD Hit<Word> FindKey(const TableView& table, const Keys& keys, const Key& key) {
  Path path = key.path(table);
  Bucket<Word> bucket(table, path.bucket());
  Hit<Word> hit = FindInBucket(bucket, path, keys, key);
  // The overflow bits only help a miss. Among hits, it is quicker to go some way without asking.
  const uint32_t unasked_steps = MostAgree(hit.found()) ? 6 : 0;
  while (!hit.found()) {
    // Without holes, a bucket with room settles it.
    if (!table.has_holes && bucket.Empty() != 0) break;
    if (path.steps() >= unasked_steps && !path.Overflowed(table)) break;
    if (!path.Advance(table)) break;
    bucket = Bucket<Word>(table, path.bucket(), false);
    hit = FindInBucket(bucket, path, keys, key);
  }
  return hit;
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
  constexpr Word kEmpty = Bucket<Word>::kEmpty;
  if (table.has_holes) {
    // The key may lie beyond a freed slot.
    if (const Hit<Word> hit = FindKey(table, keys, key); hit.found()) return {hit.slot, false};
  }
  Path path = key.path(table);
  for (Bucket<Word> bucket(table, path.bucket());; bucket = {table, path.bucket(), false}) {
    if (const Hit<Word> hit = FindInBucket(bucket, path, keys, key); hit.found()) {
      return {hit.slot, false};
    }
    for (uint32_t slots = bucket.Empty(); slots != 0; slots &= slots - 1) {
      const uint32_t i = cuda::std::countr_zero(slots);
      const uint64_t slot = uint64_t{path.bucket()} * Bucket<Word>::kSlots + i;
      const Word before = SwapSlot(bucket.address(i), kEmpty, kEmpty, key.word(), payload);
      if (before == kEmpty) {
        if (table.overflow != nullptr) key.path(table).MarkUpTo(table, path.bucket());
        return {slot, true};
      }
      if (key.Resembles(before) && key.Confirm(keys, before)) return {slot, false};
    }
    path.Advance(table);
  }
}

template <typename Word>
GPUDICT_HD Word* SlotWords(const TableView& table, uint64_t slot) {
  return reinterpret_cast<Word*>(table.buckets) + 2 * slot;
}

// Starts a CPU's read of the first bucket of a row's key.
template <typename Key>
[[gnu::always_inline]] inline void PrefetchBucket(const TableView& table, const Keys& keys,
                                                  uint64_t row) {
  const uint64_t bucket = Key::InBatch(table, keys, row).path(table).bucket();
  GPUDICT_PREFETCH(table.buckets + bucket * kBucketBytes);
}

}  // namespace gpudict
