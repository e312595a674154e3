#include "core/dictionary/capture.h"

#include <algorithm>

#include "core/column/take.h"
#include "core/device/cpu_device.h"
#include "core/device/launch.h"
#include "core/dictionary/capture_functors.h"
#include "core/sort/sort.h"
#include "core/status.h"

namespace gpudict {
namespace {

absl::StatusOr<Cells> UploadBound(Device& device, const std::optional<ColumnView>& bound,
                                  Column& copy) {
  if (!bound) return Cells{};
  GPUDICT_ASSIGN_OR_RETURN(copy, CopyColumn(device, *bound, Space::kScratch));
  return copy.view().cells();
}

absl::StatusOr<Entries> ReadInRange(const Map& map, uint64_t first_bucket, uint64_t buckets,
                                    const CaptureOptions& options) {
  GPUDICT_ASSIGN_OR_RETURN(Entries entries, map.Read(first_bucket, buckets));
  if (!options.from_key && !options.to_key) return entries;
  Device& device = map.device();
  const ColumnView keys = entries.keys.view();
  Column from_copy;
  Column to_copy;
  GPUDICT_ASSIGN_OR_RETURN(const Cells from, UploadBound(device, options.from_key, from_copy));
  GPUDICT_ASSIGN_OR_RETURN(const Cells to, UploadBound(device, options.to_key, to_copy));
  GPUDICT_ASSIGN_OR_RETURN(const Buffer flags, device.Allocate(keys.rows));
  Launch(device, keys.rows,
         FlagKeysInRange{keys.cells(), keys.type.is_number(), NumberOrder(keys.type), from, to,
                         flags.as<uint8_t>()});
  GPUDICT_ASSIGN_OR_RETURN(const Column rows, FlaggedRows(device, flags.as<uint8_t>(), keys.rows));
  return TakeRows(device, std::move(entries), rows);
}

// Gives the first `limit` rows, in memory that is neither the device's nor kept for reuse.
absl::StatusOr<Entries> Download(Device& device, Entries entries, uint64_t limit) {
  const auto download = [&](Column& column) {
    Truncate(device, column, limit);
    absl::StatusOr<Column> copy = CopyColumn(device, column.view(), Space::kPageable);
    device.Synchronize();
    return copy;
  };
  GPUDICT_ASSIGN_OR_RETURN(entries.keys, download(entries.keys));
  if (entries.values) {
    GPUDICT_ASSIGN_OR_RETURN(entries.values, download(*entries.values));
  }
  return entries;
}

absl::StatusOr<Entries> SortEntries(Device& device, Entries entries,
                                    const CaptureOptions& options) {
  const bool by_value = options.sort_by == SortBy::kValue;
  GPUDICT_ASSIGN_OR_RETURN(entries,
                           Sort(device, std::move(entries), options.descending && !by_value));
  if (!by_value) return entries;
  // Through row numbers, because Sort would make the values' NaNs canonical.
  GPUDICT_ASSIGN_OR_RETURN(Column rows,
                           SortedRows(device, entries.values->view(), options.descending));
  Truncate(device, rows, options.limit);
  return TakeRows(device, std::move(entries), rows);
}

absl::StatusOr<std::vector<Entries>> DownloadSorted(Device& device, absl::StatusOr<Entries> sorted,
                                                    uint64_t limit) {
  GPUDICT_RETURN_IF_ERROR(sorted.status());
  std::vector<Entries> pieces(1);
  GPUDICT_ASSIGN_OR_RETURN(pieces.front(), Download(device, *std::move(sorted), limit));
  return pieces;
}

absl::StatusOr<std::vector<Entries>> Drain(const Map& map, const CaptureOptions& options,
                                           uint64_t limit) {
  constexpr uint64_t kPieceBytes = 256 << 20;
  uint64_t step = std::max<uint64_t>(map.bucket_count() / (map.stats().bytes / kPieceBytes + 1), 1);
  std::vector<Entries> pieces;
  for (uint64_t bucket = 0; bucket < map.bucket_count() && (limit != 0 || pieces.empty());) {
    step = std::min(step, map.bucket_count() - bucket);
    absl::StatusOr<Entries> read = ReadInRange(map, bucket, step, options);
    if (!read.ok()) {
      if (step == 1) return read.status();
      step /= 2;
      continue;
    }
    GPUDICT_ASSIGN_OR_RETURN(Entries piece, Download(map.device(), *std::move(read), limit));
    limit -= piece.keys.rows;
    pieces.push_back(std::move(piece));
    bucket += step;
  }
  return pieces;
}

absl::StatusOr<Entries> Join(Device& cpu, const std::vector<Entries>& pieces) {
  std::vector<ColumnView> keys;
  std::vector<ColumnView> values;
  for (const Entries& piece : pieces) {
    keys.push_back(piece.keys.view());
    if (piece.values) values.push_back(piece.values->view());
  }
  Entries joined;
  GPUDICT_ASSIGN_OR_RETURN(joined.keys, Concatenate(cpu, keys, Space::kPageable));
  if (!values.empty()) {
    GPUDICT_ASSIGN_OR_RETURN(joined.values, Concatenate(cpu, values, Space::kPageable));
  }
  return joined;
}

}  // namespace

absl::StatusOr<Entries> ReadSorted(const Map& map, const CaptureOptions& options) {
  GPUDICT_ASSIGN_OR_RETURN(Entries entries, ReadInRange(map, 0, map.bucket_count(), options));
  return SortEntries(map.device(), std::move(entries), options);
}

absl::StatusOr<std::vector<Entries>> Capture(const Map& map, const CaptureOptions& options) {
  if (options.sort_by == SortBy::kNothing) return Drain(map, options, options.limit);
  auto sorted = DownloadSorted(map.device(), ReadSorted(map, options), options.limit);
  if (sorted.ok()) return sorted;

  CpuDevice cpu({});
  GPUDICT_ASSIGN_OR_RETURN(std::vector<Entries> pieces, Drain(map, options, UINT64_MAX));
  GPUDICT_ASSIGN_OR_RETURN(Entries entries, Join(cpu, pieces));
  pieces.clear();
  return DownloadSorted(cpu, SortEntries(cpu, std::move(entries), options), options.limit);
}

}  // namespace gpudict
