#include "client/cli/files/batch.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "arrow/array/array_nested.h"
#include "arrow/record_batch.h"
#include "client/cli/types/element_types.h"

namespace gpudict::cli {
namespace {

std::string Folded(std::string_view name) {
  std::string lower = absl::AsciiStrToLower(absl::StripAsciiWhitespace(name));
  if (std::ranges::all_of(lower, absl::ascii_isascii)) return lower;
  const auto folded = Compute("utf8_lower", {AsArray(client::Column::OfStrings({lower}))});
  return folded.ok() ? std::string(AsColumn(*folded, client::Element::kString).bytes(0)) : lower;
}

template <typename Predicate>
std::vector<int> IndicesOf(const std::vector<std::string>& names, Predicate matches) {
  std::vector<int> indices;
  for (int i = 0; i < std::ssize(names); ++i) {
    if (matches(names[i])) indices.push_back(i);
  }
  return indices;
}

absl::Status NoSuchColumn(const Batch& batch, std::string_view name) {
  std::vector<std::string> names = batch.names();
  if (!batch.origin->has_header || PositionIn(name)) {
    return absl::InvalidArgumentError(absl::StrCat(
        "there is no column ", Quoted(name), batch.origin->has_header ? "" : ", and no header",
        "; positions run from 1 to ", names.size()));
  }
  constexpr size_t kShown = 30;
  const bool more = names.size() > kShown;
  names.resize(std::min(names.size(), kShown));
  for (std::string& shown : names) shown = Quoted(shown);
  return absl::InvalidArgumentError(absl::StrCat("there is no column ", Quoted(name),
                                                 "; the columns are ", absl::StrJoin(names, ", "),
                                                 more ? " and more" : ""));
}

}  // namespace

Batch Batch::Of(const std::vector<FieldPtr>& fields, const std::vector<ArrayPtr>& columns) {
  static const auto nowhere = std::make_shared<const Origin>();
  Batch batch{arrow::RecordBatch::Make(arrow::schema(arrow::FieldVector()), columns[0]->length(),
                                       arrow::ArrayVector()),
              nowhere};
  for (size_t i = 0; i < columns.size(); ++i) batch.Append(fields[i], columns[i]);
  return batch;
}

int64_t Batch::size() const { return rows->num_rows(); }
std::vector<std::string> Batch::names() const { return rows->schema()->field_names(); }
ArrayPtr Batch::column(int index) const { return rows->column(index); }
FieldPtr Batch::field(int index) const { return rows->schema()->field(index); }

int64_t Batch::bytes() const {
  int64_t total = 0;
  for (const ArrayPtr& array : rows->columns()) total += SizeOf(array);
  return total;
}

absl::StatusOr<int> Batch::Find(std::string_view name) const {
  const std::vector<std::string> all = names();
  std::vector<int> found = IndicesOf(all, [&](const std::string& other) { return other == name; });
  if (found.empty()) {
    found = IndicesOf(all, [&](const std::string& other) { return Folded(other) == Folded(name); });
  }
  if (found.size() == 1) return found[0];
  if (found.size() > 1) {
    return absl::InvalidArgumentError(absl::StrCat("columns ", found[0] + 1, " and ", found[1] + 1,
                                                   " are both named ", Quoted(name),
                                                   "; give the position of the one you mean"));
  }
  const int position = PositionIn(name).value_or(0);
  if (position < 1 || position > std::ssize(all)) return NoSuchColumn(*this, name);
  return position - 1;
}

bool Batch::Has(std::string_view name) const {
  return std::ranges::any_of(names(),
                             [&](const std::string& other) { return Answers(other, name); });
}

absl::StatusOr<ArrayPtr> Batch::Select(const std::vector<std::string>& wanted) const {
  arrow::ArrayVector parts;
  std::vector<std::string> part_names;
  for (const std::string& name : wanted) {
    const absl::StatusOr<int> index = Find(name);
    if (index.ok()) {
      if (wanted.size() == 1) return column(*index);
      parts.push_back(column(*index));
      part_names.push_back(field(*index)->name());
      continue;
    }
    const auto flattened =
        IndicesOf(names(), [&](const std::string& other) { return Answers(other, name); });
    if (flattened.empty()) return index.status();
    for (const int i : flattened) {
      if (Folded(field(i)->name()) == Folded(name)) return index.status();
      parts.push_back(column(i));
      part_names.push_back(field(i)->name().substr(field(i)->name().find('.') + 1));
    }
  }
  return FromArrow(arrow::StructArray::Make(parts, part_names));
}

void Batch::Replace(int index, const FieldPtr& field, const ArrayPtr& column) {
  rows = rows->SetColumn(index, field->WithType(column->type()), column).ValueOrDie();
}

void Batch::Append(const FieldPtr& field, const ArrayPtr& column) {
  rows = rows->AddColumn(rows->num_columns(), field->WithType(column->type()), column).ValueOrDie();
}

Batch Batch::With(const std::vector<ArrayPtr>& columns) const {
  const int64_t count = columns.empty() ? 0 : columns[0]->length();
  return {arrow::RecordBatch::Make(rows->schema(), count, columns), origin, nullptr, progress};
}

absl::StatusOr<Batch> Batch::Part(int64_t first, int64_t count) const {
  arrow::ArrayVector columns;
  for (const ArrayPtr& array : rows->columns()) {
    GPUDICT_ASSIGN_OR_RETURN(columns.emplace_back(), Copy({array->Slice(first, count)}));
  }
  Batch part = With(columns);
  if (place_of)
    part.place_of = [whole = place_of, first](int64_t row) { return whole(first + row); };
  return part;
}

absl::Status Batch::Locate(const absl::Status& status) const {
  if (status.ok() || origin->file.path.empty()) return status;
  const std::optional<uint64_t> row = client::RowOf(status);
  return Within(absl::StrCat(origin->file.Label(), row && place_of ? ", " + place_of(*row) : ""),
                AtRow(std::nullopt, status));
}

FieldPtr FieldNamed(const std::string& name, bool nullable) {
  return arrow::field(name, arrow::null(), nullable);
}

bool Answers(std::string_view column, std::string_view wanted) {
  const std::string folded = Folded(column);
  return folded == Folded(wanted) || folded.starts_with(Folded(wanted) + ".");
}

std::optional<int> PositionIn(std::string_view wanted) {
  int position = 0;
  if (!std::ranges::all_of(wanted, absl::ascii_isdigit) || !absl::SimpleAtoi(wanted, &position)) {
    return std::nullopt;
  }
  return position;
}

}  // namespace gpudict::cli
