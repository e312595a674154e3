#include "client/cli/types/lists.h"

#include <algorithm>
#include <numeric>
#include <ranges>

#include "absl/strings/str_cat.h"
#include "arrow/array/array_nested.h"
#include "arrow/array/util.h"
#include "arrow/buffer.h"
#include "arrow/type_traits.h"
#include "client/cli/types/element_types.h"

namespace gpudict::cli {
namespace {

int32_t ListSizeOf(const TypePtr& type) {
  return static_cast<const arrow::FixedSizeListType&>(*type).list_size();
}

TypePtr ListLike(const TypePtr& like, const FieldPtr& element) {
  switch (like->id()) {
    case arrow::Type::FIXED_SIZE_LIST:
      return arrow::fixed_size_list(element, ListSizeOf(like));
    case arrow::Type::LARGE_LIST:
      return arrow::large_list(element);
    case arrow::Type::LIST_VIEW:
      return arrow::list_view(element);
    case arrow::Type::LARGE_LIST_VIEW:
      return arrow::large_list_view(element);
    default:
      return arrow::list(element);
  }
}

template <typename ListArray>
absl::StatusOr<Lists> Open(const ArrayPtr& array) {
  const auto& typed = static_cast<const ListArray&>(*array);
  Lists lists{array, std::vector<int64_t>(array->length() + 1)};
  for (int64_t row = 0; row < array->length(); ++row) {
    lists.offsets[row + 1] = lists.offsets[row] + (typed.IsNull(row) ? 0 : typed.value_length(row));
  }
  GPUDICT_ASSIGN_OR_RETURN(lists.elements, FromArrow(typed.Flatten()));
  return lists;
}

template <typename Offset>
void AppendOffsets(const std::vector<int64_t>& offsets, bool views, arrow::BufferVector& buffers) {
  buffers.push_back(arrow::Buffer::FromVector(std::vector<Offset>(offsets.begin(), offsets.end())));
  if (!views) return;
  std::vector<Offset> sizes(offsets.size() - 1);
  for (size_t row = 0; row < sizes.size(); ++row) sizes[row] = offsets[row + 1] - offsets[row];
  buffers.push_back(arrow::Buffer::FromVector(std::move(sizes)));
}

// A fixed-size list has elements under its null rows too.
absl::StatusOr<ArrayPtr> SpaceOut(const Lists& lists, const ArrayPtr& contents, int64_t size) {
  const int64_t rows = lists.array->length();
  for (int64_t row = 0; row < rows; ++row) {
    const int64_t length = lists.offsets[row + 1] - lists.offsets[row];
    if (length != size && lists.array->IsValid(row)) {
      return TypeMismatch(absl::StrCat("a list of ", length, " where every row needs ", size), row);
    }
  }
  if (lists.array->null_count() == 0) return contents;
  if (contents->length() == 0) {
    return FromArrow(arrow::MakeArrayOfNull(contents->type(), rows * size));
  }
  std::vector<int64_t> indices(rows * size);
  for (int64_t row = 0; row < rows; ++row) {
    if (lists.array->IsNull(row)) continue;
    std::iota(&indices[row * size], &indices[row * size] + size, lists.offsets[row]);
  }
  return Take(contents, AsArray(client::Column::Of(std::move(indices))));
}

}  // namespace

bool IsList(const TypePtr& type) {
  const arrow::Type::type id = Plain(type)->id();
  return arrow::is_list(id) || arrow::is_list_view(id);
}

TypePtr LeafOf(const TypePtr& type) {
  return IsList(type) ? LeafOf(Plain(type)->field(0)->type()) : type;
}

FieldPtr Nullable(const FieldPtr& field) {
  const TypePtr& type = field->type();
  if (!IsList(type) || type != Plain(type)) return field->WithNullable(true);
  return field->WithNullable(true)->WithType(ListLike(type, Nullable(type->field(0))));
}

absl::StatusOr<Lists> Lists::Of(const ArrayPtr& array) {
  GPUDICT_ASSIGN_OR_RETURN(const ArrayPtr plain, Plain(array));
  switch (plain->type_id()) {
    case arrow::Type::FIXED_SIZE_LIST:
      return Open<arrow::FixedSizeListArray>(plain);
    case arrow::Type::LARGE_LIST:
      return Open<arrow::LargeListArray>(plain);
    case arrow::Type::LIST_VIEW:
      return Open<arrow::ListViewArray>(plain);
    case arrow::Type::LARGE_LIST_VIEW:
      return Open<arrow::LargeListViewArray>(plain);
    default:
      return Open<arrow::ListArray>(plain);
  }
}

absl::StatusOr<ArrayPtr> Lists::Refill(const ArrayPtr& contents, const TypePtr& like) const {
  FieldPtr element = like->field(0);
  if (!element->type()->Equals(contents->type())) {
    element = arrow::field(element->name(), contents->type());
  }
  ArrayPtr child = contents;
  arrow::BufferVector buffers = {ValidityOf(*array)};
  const arrow::Type::type id = like->id();
  if (id == arrow::Type::FIXED_SIZE_LIST) {
    GPUDICT_ASSIGN_OR_RETURN(child, SpaceOut(*this, contents, ListSizeOf(like)));
  } else if (id == arrow::Type::LARGE_LIST || id == arrow::Type::LARGE_LIST_VIEW) {
    AppendOffsets<int64_t>(offsets, arrow::is_list_view(id), buffers);
  } else {
    AppendOffsets<int32_t>(offsets, arrow::is_list_view(id), buffers);
  }
  return arrow::MakeArray(arrow::ArrayData::Make(ListLike(like, element), array->length(),
                                                 std::move(buffers), {child->data()}));
}

int64_t Lists::RowOf(int64_t element) const {
  return std::ranges::upper_bound(offsets, element) - offsets.begin() - 1;
}

absl::StatusOr<Nesting> Nesting::Of(const ArrayPtr& column) {
  Nesting nesting(column);
  while (IsList(nesting.leaves_->type())) {
    GPUDICT_ASSIGN_OR_RETURN(nesting.levels_.emplace_back(), Lists::Of(nesting.leaves_));
    nesting.leaves_ = nesting.levels_.back().elements;
  }
  return nesting;
}

int64_t Nesting::FirstLeaf(int64_t row) const {
  for (const Lists& level : levels_) row = level.offsets[row];
  return row;
}

absl::Status Nesting::InRows(const absl::Status& status) const {
  std::optional<uint64_t> row = client::RowOf(status);
  if (!row) return status;
  for (const Lists& level : levels_ | std::views::reverse) row = level.RowOf(*row);
  return AtRow(row, status);
}

absl::StatusOr<ArrayPtr> Nesting::Refill(ArrayPtr leaves, TypePtr like) const {
  std::vector<TypePtr> kinds;
  for (const Lists& level : levels_) {
    kinds.push_back(like && IsList(like) ? Plain(like) : level.array->type());
    if (like) like = kinds.back()->field(0)->type();
  }
  for (size_t depth = levels_.size(); depth-- > 0;) {
    GPUDICT_ASSIGN_OR_RETURN(leaves, levels_[depth].Refill(leaves, kinds[depth]));
  }
  return leaves;
}

}  // namespace gpudict::cli
