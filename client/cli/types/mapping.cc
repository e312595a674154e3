#include "client/cli/types/mapping.h"

#include <algorithm>
#include <cstring>

#include "absl/strings/str_cat.h"
#include "arrow/array/array_nested.h"
#include "arrow/array/util.h"
#include "arrow/buffer.h"
#include "arrow/type_traits.h"
#include "client/cli/types/composite.h"
#include "client/cli/types/element_types.h"
#include "client/cli/types/lists.h"

namespace gpudict::cli {
namespace {

using client::Column;

absl::StatusOr<Type> TypeFor(const TypePtr& arrow_type, Role role) {
  const TypePtr type = Plain(arrow_type);
  if (type->id() == arrow::Type::STRUCT && role == Role::kKey && type->num_fields() > 0) {
    Type composite{Element::kBinary, 0, {.kind = Kind::kComposite}};
    for (const FieldPtr& field : type->fields()) {
      if (Plain(field->type())->num_fields() > 0) {
        return TypeMismatch(
            absl::StrCat("the part ", Quoted(field->name()), " of a key is nested"));
      }
      GPUDICT_ASSIGN_OR_RETURN(Type part, TypeFor(field->type(), role));
      composite.logical.parts.push_back({field->name(), std::move(part)});
    }
    return composite;
  }
  if (type->id() == arrow::Type::NA) return Type{Element::kString};
  if (auto parsed = ParseType(NameOf(type), role); parsed.ok()) return parsed;
  return TypeMismatch(
      absl::StrCat(NameOf(type), " cannot be a ", role == Role::kKey ? "key" : "value"));
}

template <void (*kStep)(char*, size_t), size_t... kWidths>
void MapFields(const char* in, char* out) {
  std::memcpy(out, in, (kWidths + ...));
  ((kStep(out, kWidths), out += kWidths), ...);
}

// Intervals, and decimals too wide for an int64, to ordered bytes or back.
template <void (*kStep)(char*, size_t)>
ArrayPtr MapOrdered(const ArrayPtr& array, Kind kind, const TypePtr& type) {
  if (kind == Kind::kInterval) return MapRows(array, type, MapFields<kStep, 4, 4, 8>);
  return MapRows(array, type,
                 type->byte_width() == 16 ? MapFields<kStep, 16> : MapFields<kStep, 32>);
}

void NarrowDecimal(const char* in, char* out) { std::memcpy(out, in, 8); }

void WidenDecimal(const char* in, char* out) {
  std::memcpy(out, in, 8);
  std::memset(out + 8, (in[7] & 0x80) != 0 ? 0xFF : 0, 8);
}

// `array` is of ArrowTypeOf(type), or the plain form of that.
absl::StatusOr<ArrayPtr> ToElements(const ArrayPtr& array, const Type& type) {
  const TypePtr stored = ArrowTypeOf(type.element);
  const int width = array->type()->byte_width();
  switch (type.logical.kind) {
    case Kind::kDecimal:
      if (type.element == Element::kInt64) return MapRows(array, stored, NarrowDecimal);
      [[fallthrough]];
    case Kind::kInterval:
      return Cast(
          MapOrdered<OrderSigned>(array, type.logical.kind, arrow::fixed_size_binary(width)),
          stored);
    case Kind::kDate:
    case Kind::kTime:
    case Kind::kTimestamp:
    case Kind::kDuration:
      return Cast(Reinterpret(array, width == 4 ? arrow::int32() : arrow::int64()), stored);
    default:
      return Cast(array, stored);
  }
}

absl::StatusOr<ArrayPtr> FromElements(const ArrayPtr& stored, const Type& type) {
  const TypePtr wanted = ArrowTypeOf(type);
  switch (type.logical.kind) {
    case Kind::kDecimal:
      if (type.element == Element::kInt64) return MapRows(stored, wanted, WidenDecimal);
      [[fallthrough]];
    case Kind::kInterval: {
      GPUDICT_ASSIGN_OR_RETURN(const ArrayPtr ordered,
                               Cast(stored, arrow::fixed_size_binary(wanted->byte_width())));
      return MapOrdered<RestoreSigned>(ordered, type.logical.kind, wanted);
    }
    case Kind::kTime: {
      GPUDICT_ASSIGN_OR_RETURN(
          const ArrayPtr counts,
          Cast(stored, wanted->byte_width() == 4 ? arrow::int32() : arrow::int64()));
      return Reinterpret(counts, wanted);
    }
    default:
      return Cast(stored, wanted);
  }
}

absl::StatusOr<Column> ToVectors(const ArrayPtr& array, const Type& type) {
  const auto& vectors = static_cast<const arrow::FixedSizeListArray&>(*array);
  const ArrayPtr numbers =
      vectors.values()->Slice(vectors.value_offset(0), vectors.length() * type.dimension);
  for (int64_t i = 0, end = numbers->null_count() > 0 ? numbers->length() : 0; i < end; ++i) {
    const int64_t row = i / type.dimension;
    if (numbers->IsNull(i) && vectors.IsValid(row))
      return TypeMismatch("a vector holds a null", row);
  }
  return Column({.element = type.element,
                 .dimension = type.dimension,
                 .rows = static_cast<uint64_t>(vectors.length()),
                 .data = AsColumn(numbers, type.element).layout().data,
                 .validity = vectors.null_count() > 0 ? vectors.null_bitmap_data() : nullptr,
                 .validity_offset = static_cast<uint64_t>(vectors.offset())},
                array);
}

absl::StatusOr<Column> ToComposite(const ArrayPtr& array, const Type& type,
                                   const Conversion& conversion) {
  GPUDICT_ASSIGN_OR_RETURN(const std::vector<ArrayPtr> arrays, PartsOf(array, ArrowTypeOf(type)));
  std::vector<Column> parts;
  for (const auto& [name, part_type] : type.logical.parts) {
    GPUDICT_ASSIGN_OR_RETURN(
        Column part,
        Within("part " + Quoted(name), ToColumn(arrays[parts.size()], part_type, conversion)));
    parts.push_back(std::move(part));
  }
  return JoinParts(parts);
}

// The nulls of `column` over `children`.
ArrayPtr Enclose(const Column& column, const TypePtr& type, arrow::ArrayDataVector children) {
  return arrow::MakeArray(
      arrow::ArrayData::Make(type, column.rows(), {ValidityOf(column)}, std::move(children)));
}

}  // namespace

absl::StatusOr<Type> KeyTypeFor(const std::vector<ArrayPtr>& columns) {
  TypePtr common = arrow::null();
  for (const ArrayPtr& column : columns) {
    const TypePtr type = Plain(LeafOf(column->type()));
    if (common->id() == arrow::Type::NA) common = type;
    if (type->Equals(common)) continue;
    if (arrow::is_integer(*type) && arrow::is_integer(*common)) common = arrow::int64();
    if (arrow::is_floating(*type) && arrow::is_floating(*common)) common = arrow::float64();
  }
  return TypeFor(common, Role::kKey);
}

absl::StatusOr<Type> ValueTypeFor(const ArrayPtr& column) {
  if (!IsList(column->type())) return TypeFor(column->type(), Role::kValue);
  GPUDICT_ASSIGN_OR_RETURN(const Lists lists, Lists::Of(column));
  const std::optional<Element> element = NumberIn(Plain(lists.elements->type()));
  if (!element) return TypeMismatch("a list can be a value only if it holds numbers");
  // The first offset above 0 is the length of the first list that has any.
  const auto length = std::ranges::upper_bound(lists.offsets, 0);
  if (length != lists.offsets.end()) return Type{*element, static_cast<uint32_t>(*length)};
  if (lists.array->type_id() == arrow::Type::FIXED_SIZE_LIST) {
    return ParseType(NameOf(lists.array->type()), Role::kValue);
  }
  return TypeMismatch("no list shows how long the vectors are; pass --value-type");
}

TypePtr ArrowTypeOf(const Type& type) {
  const client::LogicalType& logical = type.logical;
  const auto unit =
      static_cast<arrow::TimeUnit::type>(std::max(static_cast<int>(logical.unit), 1) - 1);
  switch (logical.kind) {
    case Kind::kBoolean:
      return arrow::boolean();
    case Kind::kDate:
      return arrow::date32();
    case Kind::kTime:
      return logical.unit <= Unit::kMillisecond ? arrow::time32(unit) : arrow::time64(unit);
    case Kind::kTimestamp:
      return arrow::timestamp(unit, logical.timezone);
    case Kind::kDuration:
      return arrow::duration(unit);
    case Kind::kDecimal: {
      // Arrow aborts on any other precision.
      const int32_t precision = std::clamp(logical.precision, 1, 76);
      return (precision <= 38 ? arrow::decimal128 : arrow::decimal256)(precision, logical.scale);
    }
    case Kind::kFloat16:
      return arrow::float16();
    case Kind::kFixedBinary:
      return arrow::fixed_size_binary(logical.byte_width);
    case Kind::kInterval:
      return arrow::month_day_nano_interval();
    case Kind::kComposite: {
      arrow::FieldVector fields;
      for (const auto& part : logical.parts) {
        fields.push_back(arrow::field(part.name, ArrowTypeOf(part.type)));
      }
      return arrow::struct_(fields);
    }
    default:
      if (type.element == Element::kString) return arrow::utf8();
      if (type.element == Element::kBinary) return arrow::binary();
      return type.dimension == 0
                 ? ArrowTypeOf(type.element)
                 : arrow::fixed_size_list(ArrowTypeOf(type.element), type.dimension);
  }
}

absl::StatusOr<Column> ToColumn(const ArrayPtr& array, const Type& type,
                                const Conversion& conversion) {
  if (type.logical.kind == Kind::kComposite) return ToComposite(array, type, conversion);
  GPUDICT_ASSIGN_OR_RETURN(const ArrayPtr converted,
                           Convert(array, Plain(ArrowTypeOf(type)), conversion));
  if (type.dimension > 0) return ToVectors(converted, type);
  GPUDICT_ASSIGN_OR_RETURN(const ArrayPtr elements, ToElements(converted, type));
  return AsColumn(elements, type.element);
}

absl::StatusOr<ArrayPtr> ToArray(const Column& column, const Type& type) {
  if (type.dimension > 0) {
    const Column numbers({.element = type.element,
                          .rows = column.rows() * type.dimension,
                          .data = column.layout().data},
                         std::make_shared<Column>(column));
    return Enclose(column, ArrowTypeOf(type), {AsArray(numbers)->data()});
  }
  if (type.logical.kind != Kind::kComposite) return FromElements(AsArray(column), type);
  GPUDICT_ASSIGN_OR_RETURN(const std::vector<Column> parts, SplitParts(column, type));
  arrow::ArrayDataVector children;
  for (size_t i = 0; i < parts.size(); ++i) {
    GPUDICT_ASSIGN_OR_RETURN(const ArrayPtr part, ToArray(parts[i], type.logical.parts[i].type));
    children.push_back(part->data());
  }
  return Enclose(column, ArrowTypeOf(type), std::move(children));
}

}  // namespace gpudict::cli
