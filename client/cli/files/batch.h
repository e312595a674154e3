// Consecutive rows of a file, on their way through a job.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "client/cli/files/format.h"
#include "client/cli/files/inputs.h"
#include "client/cli/types/arrays.h"

namespace gpudict::cli {

// What readers aim for. A job holds a few dozen batches at a time, and copies of some.
inline constexpr int64_t kBatchBytes = 8 << 20;

// What the rows of one file have in common.
struct Origin {
  InputFile file;
  Format format = Format::kCsv;
  bool has_header = true;
  // Text with no line that could show its columns.
  bool is_blank = false;
  bool decimal_comma = false;
  // The codec inside a Parquet file.
  std::optional<std::string> codec;
};

struct Batch {
  // Rows that come from no file.
  static Batch Of(const std::vector<FieldPtr>& fields, const std::vector<ArrayPtr>& columns);

  int64_t size() const;
  int64_t bytes() const;
  std::vector<std::string> names() const;
  ArrayPtr column(int index) const;
  FieldPtr field(int index) const;
  bool is_text() const { return IsText(origin->format); }

  // The column that a user means: by name, then by name in any letter case, then by position.
  absl::StatusOr<int> Find(std::string_view name) const;
  // One column, or a struct of several. "key" also finds the columns "key.a", "key.b" and so on.
  absl::StatusOr<ArrayPtr> Select(const std::vector<std::string>& wanted) const;
  bool Has(std::string_view name) const;

  // The field takes the type of the column.
  void Replace(int index, const FieldPtr& field, const ArrayPtr& column);
  void Append(const FieldPtr& field, const ArrayPtr& column);
  // Other rows of the same types, which have no place in the file.
  Batch With(const std::vector<ArrayPtr>& columns) const;
  // Copies some of the rows.
  absl::StatusOr<Batch> Part(int64_t first, int64_t count) const;

  // `status` with the file's name, and with the line or row that it blames.
  absl::Status Locate(const absl::Status& status) const;

  std::shared_ptr<arrow::RecordBatch> rows;
  std::shared_ptr<const Origin> origin;
  // Names the place of a row in the file, such as "line 7".
  std::function<std::string(int64_t row)> place_of;
  // How far reading has come, from 0 to 1, if that is known.
  std::optional<double> progress;
};

// A field that takes its type when it is put in a batch.
FieldPtr FieldNamed(const std::string& name, bool nullable = true);

// Whether `column` is `wanted` or one of its parts, letter case and outer spaces aside.
bool Answers(std::string_view column, std::string_view wanted);
// The number in `wanted`, if that is all it is.
std::optional<int> PositionIn(std::string_view wanted);

}  // namespace gpudict::cli
