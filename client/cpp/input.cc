#include "client/cpp/input.h"

#include <algorithm>
#include <ranges>
#include <string_view>

#include "absl/strings/str_cat.h"
#include "client/cpp/error.h"
#include "common/status_macros.h"
#include "common/string_rows.h"
#include "utf8_validity.h"

namespace gpudict::client {
namespace {

struct Role {
  std::string_view name;
  int64_t max_bytes;
};
constexpr Role kKey{"key", 64 << 10};
constexpr Role kValue{"value", 1 << 20};

absl::Status CheckOffsets(const Column& column, Role role) {
  const int64_t* offsets = column.layout().offsets;
  for (uint64_t row = 0; row < column.rows(); ++row) {
    if (offsets == nullptr || offsets[row] < 0 || offsets[row + 1] < offsets[row]) {
      return InvalidInput(
          ErrorReason::kMalformedColumn,
          absl::StrCat("the ", role.name, "s' offsets must be present, and rise from 0 or above"),
          row);
    }
    if (const int64_t size = offsets[row + 1] - offsets[row];
        size > role.max_bytes && !column.is_null(row)) {
      return InvalidInput(ErrorReason::kRowTooLarge,
                          absl::StrCat("the ", role.name, " has ", size,
                                       " bytes; shorten it to at most ", role.max_bytes),
                          row);
    }
  }
  return absl::OkStatus();
}

absl::Status CheckUtf8(const Column& column, Role role) {
  for (uint64_t row = 0; row < column.rows(); ++row) {
    if (!column.is_null(row) && !utf8_range::IsStructurallyValid(column.bytes(row))) {
      return InvalidInput(
          ErrorReason::kMalformedColumn,
          absl::StrCat("the ", role.name, " is not UTF-8; re-encode it or use the type binary"),
          row);
    }
  }
  return absl::OkStatus();
}

absl::Status CheckNoNulls(const Column& column, Role role) {
  if (column.CountNulls() == 0) return absl::OkStatus();
  uint64_t row = 0;
  while (!column.is_null(row)) ++row;
  return InvalidInput(ErrorReason::kNullNotAllowed,
                      absl::StrCat("the ", role.name, " is null; fill it in or leave the row out"),
                      row);
}

absl::StatusOr<Column> Prepare(const Column& column, const Type& type, Role role) {
  if (!column.exists()) {
    return InvalidInput(ErrorReason::kInvalidRequest,
                        absl::StrCat("no ", role.name, "s were given; pass a column of them"));
  }
  const Column::Layout& layout = column.layout();
  const bool is_text = type.element == Element::kString;
  const bool is_checked =
      layout.rows > 0 && layout.offsets != nullptr && IsVariableWidth(layout.element) &&
      AreAllRowsValid({layout.offsets, layout.rows + 1}, static_cast<const char*>(layout.data),
                      role.max_bytes, is_text);
  if (IsVariableWidth(layout.element) && !is_checked)
    GPUDICT_RETURN_IF_ERROR(CheckOffsets(column, role));
  GPUDICT_ASSIGN_OR_RETURN(Column converted, Convert(column, type));
  if (is_text && !is_checked) GPUDICT_RETURN_IF_ERROR(CheckUtf8(converted, role));
  return converted;
}

}  // namespace

absl::StatusOr<Column> PrepareKeys(const Column& keys, const Type& type) {
  return Prepare(keys, type, kKey);
}

absl::StatusOr<Column> PrepareValues(const Column& values, const Type& type) {
  return Prepare(values, type, kValue);
}

absl::StatusOr<Entries> PrepareEntries(const Column& keys, const Type& key_type,
                                       const Column& values,
                                       const std::optional<Type>& value_type) {
  Entries entries;
  GPUDICT_ASSIGN_OR_RETURN(entries.keys, Prepare(keys, key_type, kKey));
  GPUDICT_RETURN_IF_ERROR(CheckNoNulls(keys, kKey));
  if (!value_type) {
    if (!values.exists()) return entries;
    return InvalidInput(ErrorReason::kTypeMismatch, "a set has no values; pass only keys");
  }
  GPUDICT_ASSIGN_OR_RETURN(entries.values, Prepare(values, *value_type, kValue));
  if (keys.rows() != values.rows()) {
    return InvalidInput(ErrorReason::kLengthMismatch,
                        absl::StrCat("there are ", keys.rows(), " keys and ", values.rows(),
                                     " values; give one value for each key"));
  }
  GPUDICT_RETURN_IF_ERROR(CheckNoNulls(values, kValue));
  return entries;
}

uint64_t WireBytes(const Column& column, uint64_t first, uint64_t rows) {
  if (rows == 0) return 0;
  const Column::Layout& layout = column.layout();
  const uint64_t validity = layout.validity == nullptr ? 0 : rows;
  if (!IsVariableWidth(layout.element)) return rows * column.row_width() + validity;
  return layout.offsets[first + rows] - layout.offsets[first] + rows * sizeof(int64_t) + validity;
}

uint64_t RowsWithin(const Entries& input, uint64_t first, uint64_t max_rows, uint64_t max_bytes) {
  const uint64_t most = std::min(max_rows, input.keys.rows() - first);
  if (most <= 1) return most;
  const auto counts = std::views::iota(uint64_t{2}, most + 1);
  return 1 + std::ranges::distance(counts.begin(),
                                   std::ranges::partition_point(counts, [&](uint64_t rows) {
                                     return WireBytes(input.keys, first, rows) +
                                                WireBytes(input.values, first, rows) <=
                                            max_bytes;
                                   }));
}

}  // namespace gpudict::client
