// The functors behind leaders.h.
#pragma once

#include <cstdint>

#include "core/table/leaders.h"
#include "core/table/probing.h"

namespace gpudict {

// Where a segment's table starts: each has twice as many slots as rows, and a spare bucket.
GPUDICT_HD uint64_t FirstBucket(const TableView& tables, uint64_t segment, uint64_t first_row) {
  return first_row / (tables.slots_per_bucket() / 2) + 3 * segment;
}

// Leaves in each key's payload the lowest index that had it, and in `slots` each row's slot.
// Indices count rows from the end that leads, so that a hot key soon stops needing atomics.
// Returns whether another row has the same key.
template <typename Key>
struct RankRows {
  TableView tables;
  Keys keys;
  Segments segments;
  Lead lead;
  Words slots;

  GPUDICT_HD uint64_t Row(uint64_t index) const {
    return lead == Lead::kFirst ? index : keys.rows - 1 - index;
  }

  GPUDICT_HD bool operator()(uint64_t index) const {
    using Word = typename Key::Word;
    const uint64_t row = Row(index);
    if (!keys.Has(row)) return false;
    TableView table = tables;
    uint64_t first_bucket = 0;
    if (segments.offsets != nullptr) {
      const uint64_t segment = segments.Of(row);
      first_bucket = FirstBucket(tables, segment, segments.offsets[segment]);
      table.buckets += first_bucket * kBucketBytes;
      table.bucket_count =
          FirstBucket(tables, segment + 1, segments.offsets[segment + 1]) - first_bucket - 1;
    }
    // A plain store of the first index could undo another row's lower one.
    const Word first = kHasWideSwap<Word> ? static_cast<Word>(index) : ~Word{0};
    const Claim claim = ClaimKey(table, keys, Key::InBatch(table, keys, row), first);
    auto lowest = Atomic(SlotWords<Word>(table, claim.slot)[1]);
    if (claim.is_new ? !kHasWideSwap<Word> : index < lowest.load(kRelaxed)) {
      lowest.fetch_min(static_cast<Word>(index), kRelaxed);
    }
    slots.Set(row, first_bucket * Bucket<Word>::kSlots + claim.slot);
    return !claim.is_new;
  }

  void Prefetch(uint64_t index) const {
    if (segments.offsets == nullptr) PrefetchBucket<Key>(tables, keys, Row(index));
  }
};

// Replaces the slots that RankRows left by leaders.
struct ReadLeaders {
  TableView tables;
  Keys keys;
  Lead lead;
  Words leaders;

  GPUDICT_HD void operator()(uint64_t row) const {
    if (!keys.Has(row)) return leaders.Set(row, row);
    const uint64_t index = tables.payload(leaders[row]);
    leaders.Set(row, lead == Lead::kFirst ? index : keys.rows - 1 - index);
  }

  void Prefetch(uint64_t row) const {
    if (keys.Has(row)) GPUDICT_PREFETCH(tables.key_address(leaders[row]));
  }
};

// Flags the rows that lead, among those that `present` flags if it is not null.
struct FlagLeaders {
  Words leaders;
  const uint8_t* present;
  Words flags;

  GPUDICT_HD void operator()(uint64_t row) const {
    flags.Set(row, leaders[row] == row && (present == nullptr || present[row] != 0));
  }
};

}  // namespace gpudict
