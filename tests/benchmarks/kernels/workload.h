// Columns made and checked on the device. Each row stands for an item, which fixes its key and its
// value, so results can be checked without a reference table.
#pragma once

#include <cstdint>

#include "core/column/column.h"

namespace gpudict::bench {

// The item of each row.
struct Items {
  enum class Order { kRising, kShuffled, kZipf, kAllEqual };

  uint64_t rows;
  Order order = Order::kRising;
  uint64_t first = 0;
  // How many there are to draw from. 0 means `rows`.
  uint64_t universe = 0;
};

// How a number is made from an item. Distinct items give distinct numbers where the type has room.
enum class Spread { kRandom, kSequential, kStrided };

// Strings have 20 bytes. Every number of a vector is its item's.
Column Generate(Device& device, Type type, Items items, Spread spread = Spread::kRandom);

// Whether no row is null and each is what Generate gives.
bool Matches(Device& device, const Column& column, Items items, Spread spread = Spread::kRandom);
uint64_t CountPresent(Device& device, const Column& column);
bool IsAscending(Device& device, const Column& numbers);

}  // namespace gpudict::bench
