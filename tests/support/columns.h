// Short ways to write, compare and print the client's columns.
#pragma once

#include <cstdint>
#include <optional>
#include <ostream>
#include <string>
#include <string_view>
#include <vector>

#include "client/cpp/column.h"
#include "client/cpp/export.h"

namespace gpudict::client {

// By type, nulls and bytes, so a NaN equals itself and -0.0 differs from 0.0.
bool operator==(const Column& a, const Column& b);
bool operator==(const Entries& a, const Entries& b);
void PrintTo(const Column& column, std::ostream* out);
void PrintTo(const Entries& entries, std::ostream* out);

}  // namespace gpudict::client

namespace gpudict::testing {

inline constexpr std::nullopt_t kNull = std::nullopt;

// The bytes of each row.
using Rows = std::vector<std::optional<std::string>>;

client::Column ColumnOf(const client::Type& type, const Rows& rows);
client::Column Strings(const Rows& rows);
client::Column Ints(const std::vector<std::optional<int64_t>>& rows);
// `count` int64s: first, first + step, and so on.
client::Column Range(int64_t first, int64_t count, int64_t step = 1);
// The same numbers in decimal, padded with zeros to `width`.
client::Column Numerals(int64_t first, int64_t count, int width = 0);

template <typename T>
std::string BytesOf(T number) {
  return {reinterpret_cast<const char*>(&number), sizeof(T)};
}

template <typename T>
client::Column Numbers(std::vector<T> numbers, uint32_t dimension = 0) {
  return client::Column::Of(std::move(numbers), dimension);
}

}  // namespace gpudict::testing
