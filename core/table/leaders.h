// Finding duplicates in a batch.
#pragma once

#include <cstdint>

#include "core/table/keys.h"

namespace gpudict {

// Rows cut into runs. Each gets a small table of its own, all in one storage.
struct Segments {
  // On the device: `count` + 1 rising row numbers. Null for one segment of all the rows.
  const uint64_t* offsets = nullptr;
  uint64_t count = 1;

  GPUDICT_HD uint64_t Of(uint64_t row) const {
    uint64_t low = 0;
    for (uint64_t high = count; high - low > 1;) {
      const uint64_t middle = (low + high) / 2;
      (offsets[middle] <= row ? low : high) = middle;
    }
    return low;
  }
};

enum class Lead { kFirst, kLast };

// Gives each row its leader: the first or last row with the same key in its segment. Creating one
// takes all the memory that it needs, so it can be used where failure is not an option.
class LeaderFinder {
 public:
  // For up to `rows` keys of `type`, of which at most `distinct` differ.
  static absl::StatusOr<LeaderFinder> Create(Device& device, Type type, uint64_t rows,
                                             uint64_t distinct, Segments segments = {});

  // A null row is its own leader. The result lasts until the next call.
  Words Find(const ColumnView& keys, Lead lead);

 private:
  LeaderFinder() = default;

  Device* device_ = nullptr;
  Segments segments_;
  TableView tables_;
  Buffer storage_;
  Column leaders_;
};

// The distinct keys of a batch, numbered in order of first appearance.
struct DistinctKeys {
  // Nulls are left out. At most `at_most` keys differ.
  static absl::StatusOr<DistinctKeys> Find(Device& device, const ColumnView& keys, uint64_t at_most,
                                           Segments segments = {});

  LeaderFinder finder;
  Words leaders;
  // For each row and one past the last: how many distinct keys first appear before it.
  Buffer numbers;
  // The row in which each first appears.
  Column first_rows;
};

}  // namespace gpudict
