// Checks and measures a caller's columns before any part of them is sent.
#pragma once

#include <cstdint>
#include <optional>

#include "absl/status/statusor.h"
#include "client/cpp/export.h"
#include "client/cpp/type.h"

namespace gpudict::client {

// What a request or a reply may hold.
inline constexpr uint64_t kMaxMessageBytes = uint64_t{256} << 20;
// The same, less room for all but the columns.
inline constexpr uint64_t kMaxColumnBytes = kMaxMessageBytes - (1 << 20);

// These convert the columns, and refuse what the server would refuse in any piece of them.
// Keys alone, which may be null.
absl::StatusOr<Column> PrepareKeys(const Column& keys, const Type& type);
// The same for values.
absl::StatusOr<Column> PrepareValues(const Column& values, const Type& type);
// Entries to store or sort. `value_type` is absent where there must be no values.
absl::StatusOr<Entries> PrepareEntries(const Column& keys, const Type& key_type,
                                       const Column& values, const std::optional<Type>& value_type);

// The type that leaves `column` as it is.
inline Type PhysicalType(const Column& column) { return {column.element(), column.dimension()}; }

// The bytes that these rows take in a message, counting a whole byte a row for validity.
uint64_t WireBytes(const Column& column, uint64_t first, uint64_t rows);
// How many rows from `first` on make a piece within both limits. At least one, if any is left.
uint64_t RowsWithin(const Entries& input, uint64_t first, uint64_t max_rows, uint64_t max_bytes);

}  // namespace gpudict::client
