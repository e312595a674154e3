// Random rows of any type, and the contract's sort order, written plainly.
#pragma once

#include <array>
#include <random>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "tests/support/client_testing.h"

namespace gpudict::testing {

inline constexpr std::array<std::string_view, 13> kKeyTypes = {
    "int8",   "int16",   "int32",   "int64",  "uint8",  "uint16", "uint32",
    "uint64", "float32", "float64", "string", "binary", "id128"};

using Random = std::mt19937_64;

// 0, -1, -2 and the extremes, with zeros, infinities and a NaN for floats. No two are equal.
Rows EdgeRows(const Type& type);
// Rows drawn from EdgeRows and `variety` random ones, so that many repeat.
class RowSource {
 public:
  RowSource(const Type& type, size_t variety, Random& random);
  Rows Draw(size_t rows, bool with_nulls = false);

 private:
  Random& random_;
  Rows pool_;
};

// Whether row `a` sorts before row `b`.
struct Order {
  Element element;
  bool descending = false;
  bool operator()(std::string_view a, std::string_view b) const;
};

using Pairs = std::vector<std::pair<std::string, std::string>>;

// Stable.
void SortByKey(Pairs& pairs, Order order);
void SortByValue(Pairs& pairs, Order order);
// The values do not exist if `spec` has no value type.
Entries EntriesOf(const Spec& spec, const Pairs& pairs);

}  // namespace gpudict::testing
