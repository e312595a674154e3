#include "client/cpp/wire.h"

#include <algorithm>
#include <memory>
#include <utility>

#include "absl/strings/str_cat.h"

namespace gpudict::client {
namespace {

static_assert(static_cast<int>(Element::kId128) == v1::ELEMENT_TYPE_ID128);
static_assert(static_cast<int>(LogicalType::Kind::kComposite) == v1::LogicalType::KIND_COMPOSITE);
static_assert(static_cast<int>(LogicalType::Unit::kNanosecond) == v1::LogicalType::UNIT_NANOSECOND);

v1::Type TypeToWire(const Type& type) {
  v1::Type wire;
  wire.set_element(static_cast<v1::ElementType>(type.element));
  wire.set_dimension(type.dimension);
  if (type.logical == LogicalType{}) return wire;
  v1::LogicalType& logical = *wire.mutable_logical();
  logical.set_kind(static_cast<v1::LogicalType::Kind>(type.logical.kind));
  logical.set_unit(static_cast<v1::LogicalType::Unit>(type.logical.unit));
  logical.set_timezone(type.logical.timezone);
  logical.set_precision(type.logical.precision);
  logical.set_scale(type.logical.scale);
  logical.set_byte_width(type.logical.byte_width);
  for (const LogicalType::Part& part : type.logical.parts) {
    v1::LogicalType::Part& added = *logical.add_parts();
    added.set_name(part.name);
    *added.mutable_type() = TypeToWire(part.type);
  }
  return wire;
}

Type TypeFromWire(const v1::Type& wire) {
  const v1::LogicalType& logical = wire.logical();
  Type type{.element = static_cast<Element>(wire.element()),
            .dimension = wire.dimension(),
            .logical = {.kind = static_cast<LogicalType::Kind>(logical.kind()),
                        .unit = static_cast<LogicalType::Unit>(logical.unit()),
                        .timezone = logical.timezone(),
                        .precision = logical.precision(),
                        .scale = logical.scale(),
                        .byte_width = logical.byte_width()}};
  for (const v1::LogicalType::Part& part : logical.parts()) {
    type.logical.parts.push_back({part.name(), TypeFromWire(part.type())});
  }
  return type;
}

Spec SpecFromWire(const v1::DictionarySpec& wire) {
  Spec spec{.key = TypeFromWire(wire.key_type()),
            .max_occupancy = wire.max_occupancy(),
            .is_volatile = wire.volatile_()};
  if (wire.has_value_type()) spec.value = TypeFromWire(wire.value_type());
  if (!wire.has_encoder()) return spec;
  const v1::EncoderSpec& encoder = wire.encoder();
  spec.encoder = EncoderSpec{.first_code = encoder.first_code(),
                             .uuid = encoder.uuid(),
                             .next_code = encoder.next_code(),
                             .frozen = encoder.frozen()};
  if (encoder.has_unknown_code()) spec.encoder->unknown_code = encoder.unknown_code();
  if (encoder.has_null_code()) spec.encoder->null_code = encoder.null_code();
  return spec;
}

absl::Cord OffsetsToWire(const Column& column, Loan& loan) {
  const std::span<const int64_t> offsets(column.layout().offsets, column.rows() + 1);
  if (offsets[0] == 0)
    return loan.Lend({reinterpret_cast<const char*>(offsets.data()), offsets.size_bytes()});
  auto rebased = std::make_unique_for_overwrite<int64_t[]>(offsets.size());
  std::ranges::transform(offsets, rebased.get(),
                         [base = offsets[0]](int64_t offset) { return offset - base; });
  const std::string_view bytes(reinterpret_cast<const char*>(rebased.get()), offsets.size_bytes());
  return absl::MakeCordFromExternal(bytes, [rebased = std::move(rebased)] {});
}

}  // namespace

v1::DictionarySpec ToWire(const Spec& spec) {
  v1::DictionarySpec wire;
  *wire.mutable_key_type() = TypeToWire(spec.key);
  if (spec.value) *wire.mutable_value_type() = TypeToWire(*spec.value);
  wire.set_max_occupancy(spec.max_occupancy);
  wire.set_volatile_(spec.is_volatile);
  if (!spec.encoder) return wire;
  v1::EncoderSpec& encoder = *wire.mutable_encoder();
  encoder.set_first_code(spec.encoder->first_code);
  if (spec.encoder->unknown_code) encoder.set_unknown_code(*spec.encoder->unknown_code);
  if (spec.encoder->null_code) encoder.set_null_code(*spec.encoder->null_code);
  encoder.set_uuid(spec.encoder->uuid);
  encoder.set_next_code(spec.encoder->next_code);
  encoder.set_frozen(spec.encoder->frozen);
  return wire;
}

v1::DictionaryInfo ToWire(const Info& info) {
  v1::DictionaryInfo wire;
  wire.set_name(info.name);
  *wire.mutable_spec() = ToWire(info.spec);
  wire.set_size(info.size);
  return wire;
}

Info FromWire(const v1::DictionaryInfo& info) {
  return {.name = info.name(),
          .spec = SpecFromWire(info.spec()),
          .instance = info.instance(),
          .size = info.size(),
          .capacity = info.capacity(),
          .occupancy = info.occupancy(),
          .bytes = info.bytes(),
          .device = info.device(),
          .rehashes = info.rehashes(),
          .calls = info.calls(),
          .rows = info.rows(),
          .launches = info.launches()};
}

v1::Column ToWire(const Column& column, Loan& loan) {
  v1::Column wire;
  wire.set_element(static_cast<v1::ElementType>(column.element()));
  wire.set_dimension(column.dimension());
  wire.set_rows(column.rows());
  if (column.rows() == 0) return wire;
  wire.set_data(loan.Lend(column.bytes()));
  if (IsVariableWidth(column.element())) wire.set_offsets(OffsetsToWire(column, loan));
  if (column.CountNulls() > 0) {
    Bitmap validity;
    validity.Append(column.layout().validity, column.layout().validity_offset, column.rows());
    wire.set_validity(validity.bytes());
  }
  return wire;
}

size_t WidthIn(const v1::Column& wire) {
  return WidthOf(static_cast<Element>(wire.element())) * std::max(wire.dimension(), 1U);
}

bool HasWholeBuffers(const v1::Column& wire) {
  const uint64_t rows = wire.rows();
  if (!wire.validity().empty() && 8 * wire.validity().size() < rows) return false;
  // Dividing keeps sizes from overflowing.
  const auto holds = [](const absl::Cord& bytes, size_t width, uint64_t count) {
    return bytes.size() % width == 0 && bytes.size() / width == count;
  };
  if (const size_t width = WidthIn(wire); width != 0) return holds(wire.data(), width, rows);
  return rows == 0 || (IsVariableWidth(static_cast<Element>(wire.element())) &&
                       !wire.offsets().empty() && holds(wire.offsets(), sizeof(int64_t), rows + 1));
}

absl::Status AppendFromWire(const v1::Column& column, uint64_t rows, ColumnBuilder& builder) {
  if (column.rows() != rows) return MalformedReply("a column has the wrong number of rows");
  if (rows == 0) return absl::OkStatus();
  if (static_cast<Element>(column.element()) != builder.element() ||
      column.dimension() != builder.dimension()) {
    return MalformedReply("a column has the wrong type");
  }
  if (!HasWholeBuffers(column)) return MalformedReply("a column is cut short");
  if (builder.AppendPacked(rows, column.data(), column.offsets(), BitsOf(column.validity())))
    return absl::OkStatus();
  return MalformedReply("a column's data does not fit its rows or its offsets");
}

absl::Status MalformedReply(std::string_view what) {
  return absl::InternalError(absl::StrCat("malformed reply: ", what));
}

}  // namespace gpudict::client
