// The bulk operations of a table, one index a row or a slot.
#pragma once

#include <cstdint>

#include "core/device/launch.h"
#include "core/table/probing.h"
#include "core/table/static_map.h"

namespace gpudict {

// These launch `Functor` for the form that `keys` have in `table`. Its fields start with those two.
template <template <typename> typename Functor, typename... Fields>
uint64_t LaunchForWords(Device& device, uint64_t count, Fold fold, const TableView& table,
                        const Keys& keys, const Fields&... fields) {
  if (table.word_bytes == 4) {
    return LaunchAndFold(device, count, Functor<WordKey<uint32_t>>{table, keys, fields...}, fold);
  }
  return LaunchAndFold(device, count, Functor<WordKey<uint64_t>>{table, keys, fields...}, fold);
}

template <template <typename> typename Functor, typename... Fields>
uint64_t LaunchForKeys(Device& device, uint64_t count, Fold fold, const TableView& table,
                       const Keys& keys, const Fields&... fields) {
  if (keys.are_words) return LaunchForWords<Functor>(device, count, fold, table, keys, fields...);
  return LaunchAndFold(device, count, Functor<BytesKey>{table, keys, fields...}, fold);
}

// Returns whether the row has a key that the table lacks.
template <typename Key>
struct FindRows {
  TableView table;
  Keys keys;
  FindOutputs out;

  GPUDICT_HD bool operator()(uint64_t row) const {
    const bool has_key = keys.Has(row);
    Hit<typename Key::Word> hit;
    if (has_key) hit = FindKey(table, keys, Key::InBatch(table, keys, row));
    if (out.payloads) out.payloads.Set(row, hit.payload);
    if (out.slots) out.slots.Set(row, hit.slot);
    if (out.found != nullptr) out.found[row] = hit.found();
    if (out.absent != nullptr) out.absent[row] = has_key && !hit.found();
    return has_key && !hit.found();
  }

  void Prefetch(uint64_t row) const { PrefetchBucket<Key>(table, keys, row); }
};

// Returns whether the row added its key.
template <typename Key>
struct ClaimRows {
  TableView table;
  Keys keys;
  Cells payloads;
  ClaimOutputs out;

  GPUDICT_HD bool operator()(uint64_t row) const {
    using Word = typename Key::Word;
    const auto payload = static_cast<Word>(payloads.data == nullptr ? kNoSlot : payloads.Word(row));
    const Claim claim = ClaimKey(table, keys, Key::InBatch(table, keys, row), payload);
    out.slots.Set(row, claim.slot);
    out.claimed[row] = claim.is_new;
    return claim.is_new;
  }

  void Prefetch(uint64_t row) const { PrefetchBucket<Key>(table, keys, row); }
};

// Returns whether the row removed its key.
template <typename Key>
struct EraseRows {
  TableView table;
  Keys keys;

  GPUDICT_HD bool operator()(uint64_t row) const {
    using Word = typename Key::Word;
    if (!keys.Has(row)) return false;
    const Hit<Word> hit = FindKey(table, keys, Key::InBatch(table, keys, row));
    if (!hit.found()) return false;
    constexpr Word kEmpty = Bucket<Word>::kEmpty;
    return SwapSlot(SlotWords<Word>(table, hit.slot), hit.key, hit.payload, kEmpty, kEmpty) ==
           hit.key;
  }

  void Prefetch(uint64_t row) const { PrefetchBucket<Key>(table, keys, row); }
};

// The first pass of a rehash, one index a bucket of `target`. Most keys lie in their first bucket,
// and both tables order those alike. So each new bucket is filled from the few old ones that match
// its place, in a stream and without atomics on either table.
template <typename Key>
struct GatherBuckets {
  TableView table;
  Keys keys;
  TableView target;
  // A bit for each slot of `table`, set here if it is empty or was moved.
  uint32_t* settled;

  GPUDICT_HD void operator()(uint64_t index) const {
    using Word = typename Key::Word;
    constexpr uint32_t kSlots = Bucket<Word>::kSlots;
    Word words[2 * kSlots];
    GPUDICT_UNROLL
    for (Word& word : words) word = Bucket<Word>::kEmpty;
    uint32_t filled = 0;
    const uint64_t end = ((index + 1) * table.bucket_count - 1) / target.bucket_count + 1;
    for (uint64_t from = index * table.bucket_count / target.bucket_count; from < end; ++from) {
      const Bucket<Word> bucket(table, from);
      uint32_t done = bucket.Empty();
      GPUDICT_UNROLL
      for (uint32_t i = 0; i < kSlots; ++i) {
        if ((done >> i & 1) != 0 || filled == kSlots) continue;
        if (Key::Stored(table, keys, bucket.key(i)).path(target).bucket() != index) continue;
        GPUDICT_UNROLL
        for (uint32_t j = 0; j < kSlots; ++j) {
          if (j != filled) continue;
          words[2 * j] = bucket.key(i);
          words[2 * j + 1] = bucket.payload(i);
        }
        ++filled;
        done |= 1U << i;
      }
      Atomic(settled[from * kSlots / 32]).fetch_or(done << from * kSlots % 32, kRelaxed);
    }
    Bucket<Word>::Store(target, index, words);
  }
};

// The second pass, one index a word of `settled`: the keys that are left find their own way.
template <typename Key>
struct ScatterSlots {
  TableView table;
  Keys keys;
  TableView target;
  const uint32_t* settled;

  GPUDICT_HD void operator()(uint64_t index) const {
    using Word = typename Key::Word;
    for (uint32_t left = ~settled[index]; left != 0; left &= left - 1) {
      const uint64_t slot = index * 32 + cuda::std::countr_zero(left);
      if (slot >= table.slot_count() || !table.occupied(slot)) continue;
      ClaimKey(target, keys, Key::Stored(table, keys, static_cast<Word>(table.key(slot))),
               SlotWords<Word>(table, slot)[1]);
    }
  }
};

template <typename Key>
struct MarkOverflow {
  TableView table;
  Keys keys;

  GPUDICT_HD void operator()(uint64_t slot) const {
    if (!table.occupied(slot)) return;
    const Key key = Key::Stored(table, keys, static_cast<typename Key::Word>(table.key(slot)));
    key.path(table).MarkUpTo(table, slot / table.slots_per_bucket());
  }
};

// One index a bucket, counted from `first_bucket`.
template <typename Word>
struct CountEntries {
  TableView table;
  uint64_t first_bucket;
  uint64_t* counts;

  GPUDICT_HD void operator()(uint64_t index) const {
    const Bucket<Word> bucket(table, first_bucket + index);
    counts[index] = Bucket<Word>::kSlots - cuda::std::popcount(bucket.Empty());
  }
};

// One index a slot, so that neighbouring threads write neighbouring rows.
template <typename Word>
struct ListEntries {
  TableView table;
  uint64_t first_bucket;
  // The first row of each bucket.
  const uint64_t* offsets;
  Words keys;
  Words payloads;

  GPUDICT_HD void operator()(uint64_t index) const {
    constexpr uint32_t kSlots = Bucket<Word>::kSlots;
    const uint64_t bucket = first_bucket + index / kSlots;
    const Word* words = SlotWords<Word>(table, bucket * kSlots);
    const uint32_t own = index % kSlots;
    // Every read is issued before any is needed.
    const Word key = words[2 * own];
    const Word payload = words[2 * own + 1];
    uint64_t row = offsets[index / kSlots];
    GPUDICT_UNROLL
    for (uint32_t i = 0; i < kSlots - 1; ++i) {
      row += static_cast<uint32_t>(words[2 * i] != Bucket<Word>::kEmpty) &
             static_cast<uint32_t>(i < own);
    }
    if (key == Bucket<Word>::kEmpty) return;
    keys.Set(row, bucket == table.bucket_count ? Bucket<Word>::kEmpty : key);
    if (payloads) payloads.Set(row, payload);
  }
};

}  // namespace gpudict
