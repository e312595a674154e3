#include "tests/support/columns.h"

#include <algorithm>
#include <utility>

#include "absl/strings/escaping.h"
#include "absl/strings/str_format.h"
#include "client/cpp/column_builder.h"
#include "client/cpp/visit_number.h"

namespace gpudict::client {

bool operator==(const Column& a, const Column& b) {
  if (a.element() != b.element() || a.dimension() != b.dimension() || a.rows() != b.rows())
    return false;
  for (uint64_t row = 0; row < a.rows(); ++row) {
    if (a.GetString(row) != b.GetString(row)) return false;
  }
  return true;
}

bool operator==(const Entries& a, const Entries& b) {
  return a.keys == b.keys && a.values == b.values;
}

void PrintTo(const Column& column, std::ostream* out) {
  constexpr uint64_t kShown = 40;
  *out << column.rows() << " of " << TypeName(column.element(), column.dimension()) << ":";
  for (uint64_t row = 0; row < std::min(column.rows(), kShown); ++row) {
    const std::string_view bytes = column.bytes(row);
    if (column.is_null(row)) {
      *out << " null";
    } else if (IsNumeric(column.element()) && column.dimension() == 0) {
      VisitNumber(column.element(), [&](auto number) {
        bytes.copy(reinterpret_cast<char*>(&number), sizeof(number));
        *out << absl::StrFormat(" %.20g", static_cast<long double>(number));
      });
    } else {
      *out << " \"" << absl::CHexEscape(bytes.substr(0, kShown)) << '"';
    }
  }
}

void PrintTo(const Entries& entries, std::ostream* out) {
  PrintTo(entries.keys, &(*out << "keys "));
  PrintTo(entries.values, &(*out << "; values "));
}

}  // namespace gpudict::client

namespace gpudict::testing {

using client::Column;
using client::Element;

Column ColumnOf(const client::Type& type, const Rows& rows) {
  client::ColumnBuilder builder(type.element, type.dimension);
  for (const auto& row : rows) row ? builder.Append(*row) : builder.AppendNull();
  return std::move(builder).Finish();
}

Column Strings(const Rows& rows) { return ColumnOf({Element::kString}, rows); }

Column Ints(const std::vector<std::optional<int64_t>>& rows) {
  Rows bytes;
  for (const auto& row : rows) bytes.push_back(row ? std::optional(BytesOf(*row)) : kNull);
  return ColumnOf({Element::kInt64}, bytes);
}

Column Range(int64_t first, int64_t count, int64_t step) {
  std::vector<int64_t> numbers(count);
  for (int64_t i = 0; i < count; ++i) numbers[i] = first + i * step;
  return Column::Of(std::move(numbers));
}

Column Numerals(int64_t first, int64_t count, int width) {
  client::ColumnBuilder builder(Element::kString);
  for (int64_t i = 0; i < count; ++i) builder.Append(absl::StrFormat("%0*d", width, first + i));
  return std::move(builder).Finish();
}

}  // namespace gpudict::testing
