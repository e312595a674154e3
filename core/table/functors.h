// The bulk operations of a table, one index a row or a slot.
#pragma once

#include <cstdint>

#include "core/device/launch.h"
#include "core/table/probing.h"
#include "core/table/static_map.h"

namespace gpudict {

// Launches `Functor` for the form that `keys` have in `table`. Its fields start with those two.
template <template <typename> typename Functor, typename... Fields>
uint64_t LaunchForKeys(Device& device, uint64_t count, Fold fold, const TableView& table,
                       const Keys& keys, const Fields&... fields) {
  if (!keys.are_words) {
    return LaunchAndFold(device, count, Functor<BytesKey>{table, keys, fields...}, fold);
  }
  if (table.word_bytes == 4) {
    return LaunchAndFold(device, count, Functor<WordKey<uint32_t>>{table, keys, fields...}, fold);
  }
  return LaunchAndFold(device, count, Functor<WordKey<uint64_t>>{table, keys, fields...}, fold);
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
    const Claim claim = ClaimKey(table, keys, Key::InBatch(table, keys, row));
    if (claim.is_new) Atomic(SlotWords<Word>(table, claim.slot)[1]).store(payload, kRelaxed);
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
    return Atomic(*SlotWords<Word>(table, hit.slot)).exchange(~Word{0}, kRelaxed) == hit.key;
  }

  void Prefetch(uint64_t row) const { PrefetchBucket<Key>(table, keys, row); }
};

template <typename Key>
struct RehashSlots {
  TableView table;
  Keys keys;
  TableView target;

  GPUDICT_HD void operator()(uint64_t slot) const {
    using Word = typename Key::Word;
    if (!table.occupied(slot)) return;
    const Word payload = SlotWords<Word>(table, slot)[1];
    const Claim claim = ClaimKey(target, keys, Key::InTable(table, keys, slot));
    Atomic(SlotWords<Word>(target, claim.slot)[1]).store(payload, kRelaxed);
  }
};

template <typename Key>
struct MarkOverflow {
  TableView table;
  Keys keys;

  GPUDICT_HD void operator()(uint64_t slot) const {
    if (!table.occupied(slot)) return;
    Key::InTable(table, keys, slot).path(table).MarkUpTo(table, slot / table.slots_per_bucket());
  }
};

// One index a bucket, counted from `first_bucket`. Counts its entries into `offsets`, or with
// `keys` set, lists them from the offset there.
struct ListEntries {
  TableView table;
  uint64_t first_bucket;
  uint64_t* offsets;
  Words keys;
  Words payloads;

  GPUDICT_HD void operator()(uint64_t index) const {
    const uint64_t first = (first_bucket + index) * table.slots_per_bucket();
    uint64_t next = keys ? offsets[index] : 0;
    for (uint64_t slot = first; slot < first + table.slots_per_bucket(); ++slot) {
      if (!table.occupied(slot)) continue;
      if (keys) keys.Set(next, table.key(slot));
      if (payloads) payloads.Set(next, table.payload(slot));
      ++next;
    }
    if (!keys) offsets[index] = next;
  }
};

}  // namespace gpudict
