#include "client/cli/jobs/request.h"

#include <algorithm>

#include "absl/strings/str_join.h"
#include "client/cli/types/mapping.h"
#include "client/cpp/column_builder.h"

namespace gpudict::cli {
namespace {

using client::Column;
using client::ColumnBuilder;

void AppendRow(const Column& column, uint64_t row, ColumnBuilder& builder) {
  if (column.is_null(row)) {
    builder.AppendNull();
  } else {
    builder.Append(column.bytes(row));
  }
}

}  // namespace

absl::StatusOr<Request> Request::Of(const Batch& batch, const std::vector<Selection>& selections,
                                    const Type& type, bool cast) {
  const Conversion conversion{batch.is_text(), batch.origin->decimal_comma, cast};
  Request request;
  std::vector<Column> columns;
  for (const Selection& selection : selections) {
    GPUDICT_ASSIGN_OR_RETURN(const ArrayPtr array, batch.Select(selection));
    GPUDICT_ASSIGN_OR_RETURN(Nesting nesting,
                             type.dimension > 0 ? Nesting(array) : Nesting::Of(array));
    request.labels_.push_back("column " + Quoted(absl::StrJoin(selection, ", ")));
    absl::StatusOr<Column> column = ToColumn(nesting.leaves(), type, conversion);
    if (!column.ok()) return Within(request.labels_.back(), nesting.InRows(column.status()));
    columns.push_back(*std::move(column));
    request.nestings_.push_back(std::move(nesting));
  }
  request.column_ = columns[0];
  if (columns.size() > 1) request.Interleave(columns, batch.size());
  return request;
}

void Request::Interleave(const std::vector<Column>& columns, int64_t rows) {
  uint64_t total = 0;
  for (const Column& column : columns) total += column.rows();
  ColumnBuilder merged(columns[0].element());
  merged.Reserve(total);
  sources_.reserve(total);
  std::vector<int64_t> next(columns.size());
  for (int64_t row = 0; row < rows; ++row) {
    for (size_t i = 0; i < columns.size(); ++i) {
      for (const int64_t end = nestings_[i].FirstLeaf(row + 1); next[i] < end; ++next[i]) {
        AppendRow(columns[i], next[i], merged);
        sources_.push_back(i);
      }
    }
  }
  column_ = std::move(merged).Finish();
}

absl::Status Request::Blame(const absl::Status& status) const {
  const std::optional<uint64_t> row = client::RowOf(status);
  if (!row || *row >= column_.rows()) return status;
  const size_t source = sources_.empty() ? 0 : sources_[*row];
  const uint64_t leaf =
      sources_.empty() ? *row : std::count(sources_.begin(), sources_.begin() + *row, source);
  return Within(labels_[source], nestings_[source].InRows(AtRow(leaf, status)));
}

std::vector<Column> Request::Split(const Column& reply) const {
  if (nestings_.size() == 1) return {reply};
  std::vector<ColumnBuilder> builders;
  builders.reserve(nestings_.size());
  while (builders.size() < nestings_.size())
    builders.emplace_back(reply.element(), reply.dimension());
  for (uint64_t row = 0; row < reply.rows(); ++row) AppendRow(reply, row, builders[sources_[row]]);
  std::vector<Column> columns;
  columns.reserve(builders.size());
  for (ColumnBuilder& builder : builders) columns.push_back(std::move(builder).Finish());
  return columns;
}

Column WithoutNulls(const Column& column, const Column& other) {
  if (!column.exists() || (!column.layout().validity && !other.layout().validity)) return column;
  ColumnBuilder kept(column.element(), column.dimension());
  for (uint64_t row = 0; row < column.rows(); ++row) {
    if (!column.is_null(row) && !other.is_null(row)) kept.Append(column.bytes(row));
  }
  return std::move(kept).Finish();
}

}  // namespace gpudict::cli
