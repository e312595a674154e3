#include "client/cli/files/reader.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "arrow/record_batch.h"
#include "arrow/result.h"

namespace gpudict::cli {

TableReader::TableReader(Origin origin, std::shared_ptr<arrow::Schema> schema,
                         std::optional<int64_t> total_rows)
    : origin_(std::make_shared<const Origin>(std::move(origin))),
      schema_(std::move(schema)),
      total_rows_(total_rows) {}

absl::StatusOr<std::optional<Batch>> TableReader::Next() {
  Batch batch{.origin = origin_};
  do {
    GPUDICT_ASSIGN_OR_RETURN(batch.rows, NextRows());
  } while (batch.rows && batch.size() == 0);
  const bool is_first = !std::exchange(started_, true);
  if (!batch.rows) {
    if (!is_first) return std::nullopt;
    GPUDICT_ASSIGN_OR_RETURN(batch.rows, FromArrow(arrow::RecordBatch::MakeEmpty(schema_)));
  }
  batch.place_of = [first = rows_read_](int64_t row) {
    return absl::StrCat("row ", first + row + 1);
  };
  rows_read_ += batch.size();
  if (total_rows_ > 0) batch.progress = static_cast<double>(rows_read_) / *total_rows_;
  return batch;
}

std::vector<int> ColumnsToRead(const std::vector<std::string>& names, const ReadOptions& options) {
  // A position counts every column, and the error for a missing name lists every column.
  const auto is_a_name = [&](const std::string& wanted) {
    return !PositionIn(wanted) &&
           std::ranges::any_of(names, [&](const auto& name) { return Answers(name, wanted); });
  };
  std::vector<int> indices;
  if (!options.only_those || !std::ranges::all_of(options.columns, is_a_name)) return indices;
  for (int i = 0; i < std::ssize(names); ++i) {
    const auto is_this = [&](const std::string& wanted) { return Answers(names[i], wanted); };
    if (std::ranges::any_of(options.columns, is_this)) indices.push_back(i);
  }
  return indices;
}

int64_t RowsInBatch(const std::shared_ptr<arrow::RecordBatch>& sample) {
  const int64_t bytes = std::max<int64_t>(Batch{sample}.bytes(), 1);
  return std::max<int64_t>(sample->num_rows() * kBatchBytes / bytes, 1);
}

}  // namespace gpudict::cli
