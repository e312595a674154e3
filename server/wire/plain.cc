#include "server/wire/plain.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>

#include "absl/strings/str_cat.h"

namespace gpudict::server {
namespace {

// Holds every int64, uint64 and double exactly.
using Number = long double;
static_assert(std::numeric_limits<Number>::digits >= 64);

template <typename Float, typename Bits>
std::optional<uint64_t> FloatBits(Number number, bool may_round) {
  const auto rounded = static_cast<Float>(number);
  const auto back = static_cast<Number>(rounded);
  if (back != number && !std::isnan(number) && !(may_round && std::isfinite(back))) {
    return std::nullopt;
  }
  return std::bit_cast<Bits>(rounded);
}

// Empty if the number would change.
std::optional<uint64_t> ToBits(Number number, Type type, bool may_round) {
  if (type.element == Element::kFloat16) return FloatBits<_Float16, uint16_t>(number, may_round);
  if (type.element == Element::kFloat32) return FloatBits<float, uint32_t>(number, may_round);
  if (type.element == Element::kFloat64) return FloatBits<double, uint64_t>(number, false);
  const int bits = 8 * static_cast<int>(type.element_width()) - (type.is_signed() ? 1 : 0);
  const Number bound = 2 * static_cast<Number>(uint64_t{1} << (bits - 1));
  if (!(number < bound && number >= (type.is_signed() ? -bound : 0))) return std::nullopt;
  // As 0, -0.0 would merge with 0.0, which is another key.
  if (std::trunc(number) != number || (number == 0 && std::signbit(number))) return std::nullopt;
  return type.is_signed() ? static_cast<int64_t>(number) : static_cast<uint64_t>(number);
}

double ToDouble(uint64_t bits, uint32_t width) {
  if (width == 2) return std::bit_cast<_Float16>(static_cast<uint16_t>(bits));
  if (width == 4) return std::bit_cast<float>(static_cast<uint32_t>(bits));
  return std::bit_cast<double>(bits);
}

// The field that is filled.
struct Field {
  Type type;
  uint64_t size;
};

absl::StatusOr<Field> FilledField(const v1::Column& wire, Role role) {
  if (wire.rows() + wire.dimension() + wire.data().size() + wire.offsets().size() != 0 ||
      !wire.validity().empty()) {
    return Error(reason::kMalformedColumn,
                 absl::StrCat("the ", role.name, " have packed fields but no `element`; set it"));
  }
  const std::array<std::pair<Element, int>, 5> fields{{{Element::kInt64, wire.ints_size()},
                                                       {Element::kUint64, wire.uints_size()},
                                                       {Element::kFloat64, wire.floats_size()},
                                                       {Element::kString, wire.strings_size()},
                                                       {Element::kBinary, wire.binaries_size()}}};
  Field filled{};
  for (const auto& [element, size] : fields) {
    if (size == 0) continue;
    if (filled.size != 0) {
      return Error(reason::kMalformedColumn,
                   absl::StrCat("the ", role.name, " fill more than one field; use one"));
    }
    filled = {{element}, static_cast<uint64_t>(size)};
  }
  return filled;
}

bool IsNull(const v1::Column& wire, uint64_t row) {
  return !wire.nulls().empty() && wire.nulls(static_cast<int>(row));
}

absl::Status ReadNumbers(const v1::Column& wire, Role role, const Column& column) {
  const Type type = column.type;
  const Words words{column.data.data(), type.element_width()};
  const bool may_round = !role.is_key && !wire.floats().empty();
  for (int i = 0; i < static_cast<int>(column.rows * type.elements()); ++i) {
    const uint64_t row = i / type.elements();
    const Number number = !wire.ints().empty()    ? static_cast<Number>(wire.ints(i))
                          : !wire.uints().empty() ? static_cast<Number>(wire.uints(i))
                                                  : static_cast<Number>(wire.floats(i));
    const std::optional<uint64_t> bits = IsNull(wire, row) ? 0 : ToBits(number, type, may_round);
    if (!bits) {
      return RowError(reason::kTypeMismatch, row,
                      absl::StrCat("the ", role.name, " are ", type.Name(),
                                   ", which cannot hold this number; use a wider type"));
    }
    words.Set(i, *bits);
  }
  return absl::OkStatus();
}

const auto& StringsOf(const v1::Column& wire) {
  return wire.strings().empty() ? wire.binaries() : wire.strings();
}

absl::Status ReadStrings(const v1::Column& wire, Role role, const Column& column) {
  uint64_t row = 0;
  uint64_t end = 0;
  for (const std::string& bytes : StringsOf(wire)) {
    if (!IsNull(wire, row)) {
      GPUDICT_RETURN_IF_ERROR(CheckBytes(bytes, row, column.type, role));
      std::ranges::copy(bytes, column.data.as<char>() + end);
    }
    if (column.offsets) column.offsets.as<uint64_t>()[row] = end;
    end += column.offsets ? bytes.size() : column.type.width();
    ++row;
  }
  if (column.offsets) column.offsets.as<uint64_t>()[row] = end;
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Column> ReadPlain(Device& device, const v1::Column& wire, std::optional<Type> type,
                                 Role role) {
  GPUDICT_ASSIGN_OR_RETURN(const Field field, FilledField(wire, role));
  Column::Shape shape{type.value_or(field.type)};
  if (field.size != 0 && field.type.is_number() != shape.type.is_number()) {
    return Error(reason::kTypeMismatch,
                 absl::StrCat("the ", role.name, " must be ", shape.type.Name(), ", not ",
                              field.type.Name()));
  }
  shape.rows = field.size / shape.type.elements();
  if (field.size % shape.type.elements() != 0) {
    return Error(reason::kMalformedColumn,
                 absl::StrCat(field.size, " numbers are not whole rows of ", shape.type.Name()));
  }
  if (!wire.nulls().empty() && static_cast<uint64_t>(wire.nulls_size()) != shape.rows) {
    return Error(reason::kMalformedColumn,
                 absl::StrCat("the ", role.name, " have ", shape.rows, " rows but ",
                              wire.nulls_size(), " entries in `nulls`; give one a row, or none"));
  }
  shape.nullable = std::ranges::count(wire.nulls(), true) != 0;
  for (const std::string& bytes : StringsOf(wire)) shape.bytes += bytes.size();

  GPUDICT_ASSIGN_OR_RETURN(Column column, Column::Allocate(device, shape, Space::kHost));
  if (shape.nullable) {
    std::ranges::transform(wire.nulls(), column.present.as<uint8_t>(), std::logical_not());
  }
  GPUDICT_RETURN_IF_ERROR(shape.type.is_number() ? ReadNumbers(wire, role, column)
                                                 : ReadStrings(wire, role, column));
  return column;
}

void WritePlain(const Slice& slice, v1::Column& wire) {
  const Column& column = *slice.column;
  const Type type = column.type;
  const uint32_t width = type.element_width();
  for (uint64_t row = 0; row < slice.rows; ++row) {
    wire.add_nulls(column.present && column.present.as<uint8_t>()[slice.first + row] == 0);
    const uint64_t begin = slice.Start(row);
    const uint64_t end = slice.Start(row + 1);
    if (!type.is_number()) {
      (type.element == Element::kString ? wire.add_strings() : wire.add_binaries())
          ->assign(column.data.as<char>() + begin, end - begin);
      continue;
    }
    for (uint64_t at = begin; at < end; at += width) {
      const uint64_t bits = LoadWord(column.data.data() + at, width);
      if (type.is_float()) {
        wire.add_floats(ToDouble(bits, width));
      } else if (type.is_signed()) {
        wire.add_ints(static_cast<int64_t>(bits << (64 - 8 * width)) >> (64 - 8 * width));
      } else {
        wire.add_uints(bits);
      }
    }
  }
}

}  // namespace gpudict::server
