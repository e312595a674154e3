// Arrow turns the values into text. Its CSV writer would then quote every string, and so every
// cell that came from a CSV file, numbers included; the rows are joined here instead.
#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "arrow/array/array_base.h"
#include "client/cli/files/writer.h"
#include "client/cli/shell/console.h"
#include "client/cli/types/convert.h"
#include "client/cli/types/element_types.h"
#include "client/cli/types/text.h"

namespace gpudict::cli {
namespace {

using client::Column;

struct FlatColumns {
  // The fields of a struct become columns of their own, such as "key.shop".
  absl::Status Add(const std::string& name, const ArrayPtr& array) {
    const TypePtr type = Plain(array->type());
    if (type->id() != arrow::Type::STRUCT || type->num_fields() == 0) {
      names.push_back(name);
      arrays.push_back(array);
      return absl::OkStatus();
    }
    GPUDICT_ASSIGN_OR_RETURN(const std::vector<ArrayPtr> parts, PartsOf(array, type));
    for (int i = 0; i < type->num_fields(); ++i) {
      GPUDICT_RETURN_IF_ERROR(Add(absl::StrCat(name, ".", type->field(i)->name()), parts[i]));
    }
    return absl::OkStatus();
  }

  std::vector<std::string> names;
  std::vector<ArrayPtr> arrays;
};

absl::StatusOr<FlatColumns> Flatten(const Batch& batch) {
  FlatColumns flat;
  const std::vector<std::string> names = batch.names();
  for (int i = 0; i < std::ssize(names); ++i) {
    GPUDICT_RETURN_IF_ERROR(flat.Add(names[i], batch.column(i)));
  }
  return flat;
}

bool IsPadding(char c) { return c == ' ' || c == '\t'; }

// Quotes keep "" from reading as null, and outer spaces from reading as padding.
void AppendCell(std::string_view cell, char delimiter, std::string& out) {
  bool quote = cell.empty() || IsPadding(cell.front()) || IsPadding(cell.back());
  for (const char c : cell) quote |= (c == delimiter) | (c == '"') | (c == '\n') | (c == '\r');
  if (quote) {
    absl::StrAppend(&out, "\"", absl::StrReplaceAll(cell, {{"\"", "\"\""}}), "\"");
  } else {
    out += cell;
  }
}

std::string JoinCells(const std::vector<Column>& columns, TextStyle style) {
  const char delimiter = style.format == Format::kTsv ? '\t' : ',';
  const uint64_t rows = columns[0].rows();
  std::string out;
  size_t bytes = 0;
  for (const Column& column : columns) bytes += column.bytes().size() + rows;
  out.reserve(bytes);
  for (uint64_t row = 0; row < rows; ++row) {
    const size_t start = out.size();
    for (const Column& column : columns) {
      if (const auto cell = column.GetString(row); cell && style.for_terminal) {
        AppendCell(Printable(*cell), delimiter, out);
      } else if (cell) {
        AppendCell(*cell, delimiter, out);
      }
      out += delimiter;
    }
    // A row of nulls must not look like a blank one, which readers skip.
    if (out.size() - start == columns.size()) out.insert(start, "\"\"");
    out.back() = '\n';
  }
  return out;
}

absl::StatusOr<std::string> JoinLines(const Column& column, TextStyle style) {
  std::string out;
  for (uint64_t row = 0; row < column.rows(); ++row) {
    const std::optional<std::string_view> line = column.GetString(row);
    if (line && (std::ranges::all_of(*line, IsPadding) ||
                 line->find_first_of("\r\n") != std::string_view::npos)) {
      return absl::InvalidArgumentError(
          absl::StrCat(Quoted(*line), " cannot be a line of a text file; write CSV or Parquet"));
    }
    if (line) out += style.for_terminal ? std::string_view(Printable(*line)) : *line;
    out += '\n';
  }
  return out;
}

absl::StatusOr<std::string> JoinRows(const Batch& batch, TextStyle style) {
  GPUDICT_ASSIGN_OR_RETURN(const FlatColumns flat, Flatten(batch));
  std::vector<Column> cells;
  for (size_t i = 0; i < flat.arrays.size(); ++i) {
    GPUDICT_ASSIGN_OR_RETURN(const ArrayPtr text,
                             Within("column " + Quoted(flat.names[i]), FormatText(flat.arrays[i])));
    cells.push_back(AsColumn(text, client::Element::kString));
  }
  if (style.format != Format::kLines) return JoinCells(cells, style);
  if (cells.size() == 1) return JoinLines(cells[0], style);
  return UsageError(absl::StrCat("a file of lines holds one column, and this output has ",
                                 cells.size(), "; write .csv or .tsv"));
}

}  // namespace

absl::StatusOr<std::string> TextHeader(const Batch& batch, TextStyle style) {
  if (style.format == Format::kLines || !batch.origin->has_header) return "";
  GPUDICT_ASSIGN_OR_RETURN(const FlatColumns flat, Flatten(batch));
  std::vector<Column> cells;
  cells.reserve(flat.names.size());
  for (const std::string& name : flat.names) {
    const Column cell = Column::OfStrings({name});
    cells.push_back(name.empty() ? cell.WithNulls({0}) : cell);
  }
  return JoinCells(cells, style);
}

absl::StatusOr<std::string> TextRows(const Batch& batch, TextStyle style) {
  // As cells, numbers take several times their size, so only a few rows are cells at once.
  constexpr int64_t kRowsAtOnce = 1 << 14;
  if (batch.size() <= kRowsAtOnce) return JoinRows(batch, style);
  std::string out;
  for (int64_t first = 0; first < batch.size(); first += kRowsAtOnce) {
    GPUDICT_ASSIGN_OR_RETURN(const Batch part,
                             batch.Part(first, std::min(kRowsAtOnce, batch.size() - first)));
    GPUDICT_ASSIGN_OR_RETURN(const std::string rows, JoinRows(part, style));
    if (first == 0) out.reserve(rows.size() * (batch.size() / kRowsAtOnce + 2));
    out += rows;
  }
  return out;
}

}  // namespace gpudict::cli
