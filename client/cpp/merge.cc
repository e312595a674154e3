#include "client/cpp/merge.h"

#include <cmath>
#include <compare>
#include <concepts>
#include <queue>
#include <string_view>
#include <utility>
#include <vector>

#include "client/cpp/column_builder.h"
#include "client/cpp/visit_number.h"

namespace gpudict::client {
namespace {

using Compare = std::strong_ordering (*)(std::string_view a, std::string_view b, bool descending);

std::strong_ordering CompareBytes(std::string_view a, std::string_view b, bool descending) {
  return descending ? b <=> a : a <=> b;
}

template <typename T>
std::strong_ordering CompareNumbers(std::string_view a_bytes, std::string_view b_bytes,
                                    bool descending) {
  T a{};
  T b{};
  a_bytes.copy(reinterpret_cast<char*>(&a), sizeof(T));
  b_bytes.copy(reinterpret_cast<char*>(&b), sizeof(T));
  if constexpr (std::integral<T>) {
    return descending ? b <=> a : a <=> b;
  } else {
    const auto x = static_cast<double>(a);
    const auto y = static_cast<double>(b);
    if (std::isnan(x) || std::isnan(y)) return std::isnan(x) <=> std::isnan(y);
    return descending ? std::strong_order(y, x) : std::strong_order(x, y);
  }
}

struct Cursor {
  std::string_view key;
  size_t run;
  uint64_t row;
};

}  // namespace

Entries MergeSorted(std::span<const Entries> runs, bool descending) {
  const Entries& first = runs.front();
  if (runs.size() == 1) return first;
  const Compare compare =
      IsNumeric(first.keys.element())
          ? VisitNumber(first.keys.element(),
                        []<typename T>(T) -> Compare { return CompareNumbers<T>; })
          : CompareBytes;
  const auto comes_later = [&](const Cursor& a, const Cursor& b) {
    const std::strong_ordering order = compare(a.key, b.key, descending);
    return std::is_eq(order) ? a.run > b.run : std::is_gt(order);
  };
  std::priority_queue heads(comes_later, std::vector<Cursor>());
  const auto advance = [&](size_t run, uint64_t row) {
    if (row < runs[run].keys.rows()) heads.push({runs[run].keys.bytes(row), run, row});
  };
  uint64_t rows = 0;
  for (size_t run = 0; run < runs.size(); ++run) {
    advance(run, 0);
    rows += runs[run].keys.rows();
  }

  ColumnBuilder keys(first.keys.element());
  ColumnBuilder values(first.values.element(), first.values.dimension());
  keys.Reserve(rows);
  values.Reserve(rows);
  while (!heads.empty()) {
    const Cursor next = heads.top();
    heads.pop();
    keys.Append(next.key);
    if (first.values.exists()) values.Append(runs[next.run].values.bytes(next.row));
    advance(next.run, next.row + 1);
  }
  return {std::move(keys).Finish(), std::move(values).Finish()};
}

}  // namespace gpudict::client
