// Convert, which column.h declares.
#include <algorithm>
#include <cmath>
#include <concepts>
#include <limits>
#include <memory>
#include <utility>

#include "absl/strings/str_cat.h"
#include "client/cpp/column.h"
#include "client/cpp/column_builder.h"
#include "client/cpp/error.h"
#include "client/cpp/visit_number.h"
#include "common/status_macros.h"

namespace gpudict::client {
namespace {

static_assert(std::numeric_limits<long double>::digits >= 64, "It must hold any integer exactly");

// Sets `to`, and tells whether it has the value of `from`.
template <typename From, typename To>
bool ConvertNumber(From from, To& to) {
  if constexpr (std::integral<From> && std::integral<To>) {
    to = static_cast<To>(from);  // NOLINT(bugprone-signed-char-misuse): int8 is a number.
    return std::in_range<To>(from);
  } else {
    const auto exact = static_cast<long double>(from);
    if constexpr (std::integral<To>) {
      const bool fits =
          exact >= std::numeric_limits<To>::min() && exact <= std::numeric_limits<To>::max();
      to = fits ? static_cast<To>(exact) : To{};
      // As 0 it would merge with 0.0, which is another key.
      if (exact == 0 && std::signbit(exact)) return false;
    } else {
      to = static_cast<To>(exact);
      if (std::isnan(exact)) return true;
    }
    return static_cast<long double>(to) == exact;
  }
}

// Gives the index of the first number from `first` on that changes, or `count`.
using ConvertRun = uint64_t (*)(const void* from, void* to, uint64_t first, uint64_t count);

template <typename From, typename To>
uint64_t ConvertUntilChange(const void* from, void* to, uint64_t first, uint64_t count) {
  while (first < count &&
         ConvertNumber(static_cast<const From*>(from)[first], static_cast<To*>(to)[first])) {
    ++first;
  }
  return first;
}

absl::Status RowDoesNotFit(const Column& column, Element element, uint64_t row) {
  return InvalidInput(
      ErrorReason::kTypeMismatch,
      absl::StrCat("this ", TypeName(column.element()), " has no equal among ", TypeName(element),
                   "; convert it yourself or use a dictionary of a wider type"),
      row);
}

absl::StatusOr<Column> ConvertNumbers(const Column& column, Element element) {
  const ConvertRun convert = VisitNumber(column.element(), [&]<typename From>(From) {
    return VisitNumber(element,
                       []<typename To>(To) -> ConvertRun { return ConvertUntilChange<From, To>; });
  });
  const uint64_t per_row = std::max(column.dimension(), 1U);
  const uint64_t count = column.rows() * per_row;
  auto owner = std::make_shared<std::pair<Column, std::unique_ptr<char[]>>>(
      column, std::make_unique_for_overwrite<char[]>(count * WidthOf(element)));
  Column::Layout layout = column.layout();
  for (uint64_t i = 0; (i = convert(layout.data, owner->second.get(), i, count)) < count; ++i) {
    if (!column.is_null(i / per_row)) return RowDoesNotFit(column, element, i / per_row);
  }
  layout.element = element;
  layout.data = owner->second.get();
  return Column(layout, std::move(owner));
}

absl::StatusOr<Column> CopyRows(const Column& column, const Type& type) {
  ColumnBuilder builder(type.element, type.dimension);
  builder.Reserve(column.rows());
  for (uint64_t row = 0; row < column.rows(); ++row) {
    if (column.is_null(row)) {
      builder.AppendNull();
    } else if (IsVariableWidth(type.element) || column.bytes(row).size() == WidthOf(type.element)) {
      builder.Append(column.bytes(row));
    } else {
      return RowDoesNotFit(column, type.element, row);
    }
  }
  return std::move(builder).Finish();
}

}  // namespace

absl::StatusOr<Column> Convert(const Column& column, const Type& type) {
  GPUDICT_RETURN_IF_ERROR(column.status());
  const Element from = column.element();
  if (column.dimension() == type.dimension) {
    if (from == type.element) return column;
    if (IsNumeric(from) && IsNumeric(type.element)) return ConvertNumbers(column, type.element);
    if (IsVariableWidth(from) && IsVariableWidth(type.element)) {
      Column::Layout layout = column.layout();
      layout.element = type.element;
      return Column(layout, std::make_shared<Column>(column));
    }
    if (from >= Element::kString && type.element >= Element::kString) return CopyRows(column, type);
  }
  if (column.exists() && column.CountNulls() == column.rows()) return CopyRows(column, type);
  return InvalidInput(
      ErrorReason::kTypeMismatch,
      absl::StrCat("a column of ", TypeName(type.element, type.dimension), " is needed, but ",
                   TypeName(from, column.dimension()), " was given"));
}

}  // namespace gpudict::client
