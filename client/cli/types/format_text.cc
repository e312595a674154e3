#include <cstring>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "arrow/array/array_nested.h"
#include "arrow/type_traits.h"
#include "client/cli/types/element_types.h"
#include "client/cli/types/lists.h"
#include "client/cli/types/text.h"
#include "client/cpp/column_builder.h"

namespace gpudict::cli {
namespace {

using client::Column;
using client::Element;

// Gives what `write(row, out)` makes of each row that is not null.
template <typename Write>
ArrayPtr FormatRows(const arrow::Array& array, Write write) {
  client::ColumnBuilder cells(Element::kString);
  cells.Reserve(array.length());
  std::string out;
  for (int64_t row = 0; row < array.length(); ++row) {
    if (array.IsNull(row)) {
      cells.AppendNull();
      continue;
    }
    out.clear();
    write(row, out);
    cells.Append(out);
  }
  return AsArray(std::move(cells).Finish());
}

absl::StatusOr<ArrayPtr> FormatHex(const ArrayPtr& array) {
  const bool is_id = array->type()->byte_width() == 16;
  GPUDICT_ASSIGN_OR_RETURN(const ArrayPtr binaries, Cast(array, arrow::large_binary()));
  const Column column = AsColumn(binaries, Element::kBinary);
  return FormatRows(*array, [&](int64_t row, std::string& out) {
    static constexpr std::string_view kDigits = "0123456789abcdef";
    for (const uint8_t byte : column.bytes(row))
      out.append({kDigits[byte / 16], kDigits[byte % 16]});
    if (!is_id) return;
    for (const size_t dash : {20, 16, 12, 8}) out.insert(dash, "-");
  });
}

// In UTC: that needs no database of zones, and loses no part of an offset.
absl::StatusOr<ArrayPtr> FormatInstants(const ArrayPtr& array, arrow::TimeUnit::type unit) {
  GPUDICT_ASSIGN_OR_RETURN(const ArrayPtr text,
                           FormatText(Reinterpret(array, arrow::timestamp(unit))));
  const Column cells = AsColumn(text, Element::kString);
  return FormatRows(
      *array, [&](int64_t row, std::string& out) { absl::StrAppend(&out, cells.bytes(row), "Z"); });
}

ArrayPtr FormatIntervals(const ArrayPtr& array) {
  const Column column = AsColumn(array, Element::kId128);
  return FormatRows(*array, [&](int64_t row, std::string& out) {
    arrow::MonthDayNanoIntervalType::MonthDayNanos interval;
    std::memcpy(&interval, column.bytes(row).data(), sizeof interval);
    absl::StrAppend(&out, interval.months, "M", interval.days, "d", interval.nanoseconds, "ns");
  });
}

// The elements of lists or the fields of structs, which a cell shows as a JSON array.
class Items {
 public:
  static absl::StatusOr<Items> Of(const ArrayPtr& array) {
    GPUDICT_ASSIGN_OR_RETURN(const ArrayPtr text, FormatText(array));
    const arrow::Type::type id = Plain(array->type())->id();
    return Items(AsColumn(text, Element::kString),
                 arrow::is_numeric(id) || arrow::is_nested(id) || id == arrow::Type::BOOL);
  }

  // `out` holds the items before this one.
  void Append(int64_t index, std::string& out) const {
    if (out.size() > 1) out += ',';
    if (text_.is_null(index) || bare_) {
      out += text_.GetString(index).value_or("null");
      return;
    }
    out += '"';
    for (const char c : text_.bytes(index)) {
      if (c == '"' || c == '\\' || static_cast<uint8_t>(c) < ' ') {
        absl::StrAppendFormat(&out, "\\u%04x", static_cast<uint8_t>(c));
      } else {
        out += c;
      }
    }
    out += '"';
  }

 private:
  Items(Column text, bool bare) : text_(std::move(text)), bare_(bare) {}

  Column text_;
  bool bare_;
};

absl::StatusOr<ArrayPtr> FormatLists(const ArrayPtr& array) {
  GPUDICT_ASSIGN_OR_RETURN(const Lists lists, Lists::Of(array));
  GPUDICT_ASSIGN_OR_RETURN(const Items items, Items::Of(lists.elements));
  return FormatRows(*array, [&](int64_t row, std::string& out) {
    out += '[';
    for (int64_t i = lists.offsets[row]; i < lists.offsets[row + 1]; ++i) items.Append(i, out);
    out += ']';
  });
}

absl::StatusOr<ArrayPtr> FormatStructs(const ArrayPtr& array) {
  std::vector<Items> fields;
  for (const ArrayPtr& field : static_cast<const arrow::StructArray&>(*array).fields()) {
    GPUDICT_ASSIGN_OR_RETURN(Items items, Items::Of(field));
    fields.push_back(std::move(items));
  }
  return FormatRows(*array, [&](int64_t row, std::string& out) {
    out += '[';
    for (const Items& field : fields) field.Append(row, out);
    out += ']';
  });
}

}  // namespace

absl::StatusOr<ArrayPtr> FormatText(const ArrayPtr& array) {
  GPUDICT_ASSIGN_OR_RETURN(const ArrayPtr plain, Plain(array));
  if (IsList(plain->type())) return FormatLists(plain);
  switch (plain->type_id()) {
    case arrow::Type::LARGE_BINARY:
    case arrow::Type::FIXED_SIZE_BINARY:
      return FormatHex(plain);
    case arrow::Type::INTERVAL_MONTH_DAY_NANO:
      return FormatIntervals(plain);
    case arrow::Type::MAP:
      return FormatLists(Reinterpret(plain, arrow::list(plain->type()->field(0))));
    case arrow::Type::STRUCT:
      return FormatStructs(plain);
    case arrow::Type::TIMESTAMP: {
      const auto& type = static_cast<const arrow::TimestampType&>(*plain->type());
      if (!type.timezone().empty()) return FormatInstants(plain, type.unit());
      [[fallthrough]];
    }
    default:
      return Cast(plain, arrow::large_utf8());
  }
}

}  // namespace gpudict::cli
