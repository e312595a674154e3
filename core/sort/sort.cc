#include "core/sort/sort.h"

#include <bit>

#include "common/status_macros.h"
#include "core/column/functors.h"
#include "core/device/launch.h"
#include "core/sort/algorithms.h"

namespace gpudict {
namespace {

constexpr Type kUint32Type{Element::kUint32};

Words WordsOf(const ColumnView& column) {
  return {const_cast<std::byte*>(column.data), column.type.width()};
}

absl::StatusOr<Column> RowNumbers(Device& device, uint64_t rows) {
  GPUDICT_ASSIGN_OR_RETURN(Column numbers, Column::Allocate(device, {IndexType(rows), rows}));
  Launch(device, rows, CopyWords{{}, numbers.words()});
  return numbers;
}

// Values that are words travel with their keys. Others are fetched afterwards by row number.
absl::StatusOr<Column> ToPayloads(Device& device, const ColumnView& values) {
  if (!values.type.is_word()) return RowNumbers(device, values.rows);
  const Type type = values.type.width() < 4 ? kUint32Type : values.type;
  GPUDICT_ASSIGN_OR_RETURN(Column payloads, Column::Allocate(device, {type, values.rows}));
  Launch(device, values.rows, CopyWords{WordsOf(values), payloads.words()});
  return payloads;
}

absl::StatusOr<Column> FromPayloads(Device& device, const ColumnView& values, Column payloads) {
  if (!values.type.is_word()) return TakeRows(device, values, payloads);
  if (payloads.type == values.type) return payloads;
  GPUDICT_ASSIGN_OR_RETURN(Column sorted, Column::Allocate(device, {values.type, values.rows}));
  Launch(device, values.rows, CopyWords{payloads.words(), sorted.words()});
  return sorted;
}

// Sorts ranks above the lowest, so that only the bits that vary cost passes.
absl::StatusOr<Entries> SortNumbers(Device& device, const ColumnView& keys,
                                    const std::optional<ColumnView>& values, bool descending) {
  const NumberOrder order(keys.type, descending);
  const uint64_t lowest = ~Max(device, keys.rows, ReadRank{keys.cells(), order, ~uint64_t{0}});
  const uint64_t highest = Max(device, keys.rows, ReadRank{keys.cells(), order, 0});
  const int bits = std::bit_width(highest - lowest);

  GPUDICT_ASSIGN_OR_RETURN(
      Column ranks, Column::Allocate(device, {bits <= 32 ? kUint32Type : kUint64Type, keys.rows}));
  Launch(device, keys.rows, ConvertRanks{WordsOf(keys), ranks.words(), order, lowest, true});
  Entries sorted;
  if (values) {
    GPUDICT_ASSIGN_OR_RETURN(Column payloads, ToPayloads(device, *values));
    GPUDICT_RETURN_IF_ERROR(RadixSort(device, ranks, &payloads, bits));
    GPUDICT_ASSIGN_OR_RETURN(sorted.values, FromPayloads(device, *values, std::move(payloads)));
  } else {
    GPUDICT_RETURN_IF_ERROR(RadixSort(device, ranks, nullptr, bits));
  }
  GPUDICT_ASSIGN_OR_RETURN(sorted.keys, Column::Allocate(device, {keys.type, keys.rows}));
  Launch(device, keys.rows, ConvertRanks{sorted.keys.words(), ranks.words(), order, lowest, false});
  return sorted;
}

absl::StatusOr<Column> SortBytes(Device& device, const ColumnView& keys, bool descending) {
  const auto shared =
      static_cast<uint32_t>(~Max(device, keys.rows, MeasureSharedStart{keys.cells()}));
  GPUDICT_ASSIGN_OR_RETURN(const Buffer buffer, device.Allocate(keys.rows * sizeof(Prefixed)));
  auto* items = buffer.as<Prefixed>();
  Launch(device, keys.rows, MakePrefixed{keys.cells(), shared, items});
  GPUDICT_RETURN_IF_ERROR(MergeSort(device, items, keys.rows, {keys.cells(), shared, descending}));
  GPUDICT_ASSIGN_OR_RETURN(Column rows,
                           Column::Allocate(device, {IndexType(keys.rows), keys.rows}));
  Launch(device, keys.rows, ReadSortedRows{items, rows.words()});
  return rows;
}

}  // namespace

absl::StatusOr<Entries> Sort(Device& device, const ColumnView& keys,
                             const std::optional<ColumnView>& values, bool descending) {
  if (keys.type.is_number()) return SortNumbers(device, keys, values, descending);
  GPUDICT_ASSIGN_OR_RETURN(const Column rows, SortBytes(device, keys, descending));
  Entries sorted;
  GPUDICT_ASSIGN_OR_RETURN(sorted.keys, TakeRows(device, keys, rows));
  if (values) {
    GPUDICT_ASSIGN_OR_RETURN(sorted.values, TakeRows(device, *values, rows));
  }
  return sorted;
}

absl::StatusOr<Column> SortedRows(Device& device, const ColumnView& keys, bool descending) {
  if (!keys.type.is_number()) return SortBytes(device, keys, descending);
  GPUDICT_ASSIGN_OR_RETURN(const Column rows, RowNumbers(device, keys.rows));
  GPUDICT_ASSIGN_OR_RETURN(Entries sorted, SortNumbers(device, keys, rows.view(), descending));
  return *std::move(sorted.values);
}

}  // namespace gpudict
