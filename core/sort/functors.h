// The functors behind sort.h.
#pragma once

#include <cstdint>

#include "core/column/cells.h"
#include "core/column/order.h"

namespace gpudict {

// Returns a key's rank with the bits of `flip` inverted: the largest of those gives either bound.
struct ReadRank {
  Cells keys;
  NumberOrder order;
  uint64_t flip;

  GPUDICT_HD uint64_t operator()(uint64_t row) const { return order.Rank(keys.Word(row)) ^ flip; }
};

// Between keys and signed words that order as their ranks above the lowest. May work in place.
struct ConvertRanks {
  Words keys;
  Words words;
  NumberOrder order;
  uint64_t lowest;
  uint64_t sign;
  bool to_words;

  GPUDICT_HD void operator()(uint64_t row) const {
    if (to_words) {
      words.Set(row, (order.Rank(keys[row]) - lowest) ^ sign);
    } else {
      keys.Set(row, order.Bits((words[row] ^ sign) + lowest));
    }
  }
};

// Stands for a byte string in a sort. Most comparisons end at the prefix, without a random read.
struct alignas(16) Prefixed {
  uint64_t prefix;
  uint64_t row;
};

// Returns the complement of how many leading bytes a row shares with the first row.
struct MeasureSharedStart {
  Cells keys;

  GPUDICT_HD uint64_t operator()(uint64_t row) const {
    const Bytes first = keys[0];
    const Bytes key = keys[row];
    uint32_t shared = 0;
    while (shared < first.size && shared < key.size && first.data[shared] == key.data[shared]) {
      ++shared;
    }
    return ~uint64_t{shared};
  }
};

struct MakePrefixed {
  Cells keys;
  // The bytes that all keys start with, which prefixes skip.
  uint32_t shared;
  Prefixed* items;

  GPUDICT_HD void operator()(uint64_t row) const {
    items[row] = {keys[row].BigEndianAt(shared), row};
  }
};

struct ReadSortedRows {
  const Prefixed* items;
  Words rows;

  GPUDICT_HD void operator()(uint64_t index) const { rows.Set(index, items[index].row); }
};

struct PrefixedBefore {
  Cells keys;
  uint32_t shared;
  bool descending;

  GPUDICT_HD bool operator()(const Prefixed& a, const Prefixed& b) const {
    if (a.prefix != b.prefix) return (a.prefix < b.prefix) != descending;
    return TieBefore(descending ? b.row : a.row, descending ? a.row : b.row);
  }

  // Out of line, or a sorting network has a copy for each of its comparisons.
  GPUDICT_OUT_OF_LINE bool TieBefore(uint64_t a, uint64_t b) const {
    return Less(keys[a], keys[b], shared + 8);
  }
};

}  // namespace gpudict
