#include "server/catalog/spec.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/str_format.h"
#include "server/wire/types.h"

namespace gpudict::server {
namespace {

absl::Status Invalid(std::string_view message) { return Error(reason::kInvalidRequest, message); }

std::string RandomUuid(absl::BitGenRef random) {
  const uint64_t high = random();
  const uint64_t low = random();
  return absl::StrFormat("%08x-%04x-4%03x-%04x-%012x", high >> 32, high >> 16 & 0xFFFF,
                         high & 0xFFF, 0x8000 | low >> 50, low & 0xFFFF'FFFF'FFFF);
}

bool IsUuid(std::string_view text) {
  std::string shape(text);
  std::ranges::replace_if(shape, absl::ascii_isxdigit, '0');
  return shape == "00000000-0000-0000-0000-000000000000";
}

// Protobuf refuses to parse very deep messages, and the log nests a spec deeper than a request
// does.
bool IsShallow(const v1::Type& type, int levels = 8) {
  return levels > 0 && std::ranges::all_of(type.logical().parts(), [levels](const auto& part) {
           return IsShallow(part.type(), levels - 1);
         });
}

absl::Status CompleteEncoder(v1::DictionarySpec& spec, absl::BitGenRef random) {
  if (spec.has_value_type() && (spec.value_type().element() != v1::ELEMENT_TYPE_INT64 ||
                                spec.value_type().dimension() != 0)) {
    return Invalid("an encoder's codes are int64; leave out the value type");
  }
  spec.mutable_value_type()->set_element(v1::ELEMENT_TYPE_INT64);
  v1::EncoderSpec& encoder = *spec.mutable_encoder();
  const int64_t first = encoder.first_code();
  if (first < 0) return Invalid("the first code cannot be negative");
  if ((encoder.has_unknown_code() && encoder.unknown_code() >= first) ||
      (encoder.has_null_code() && encoder.null_code() >= first)) {
    return Invalid("the unknown and null codes must be below the first code; raise it");
  }
  if (encoder.next_code() == 0) encoder.set_next_code(first);
  if (encoder.next_code() < first) return Invalid("the next code cannot be below the first code");
  if (encoder.uuid().empty()) encoder.set_uuid(RandomUuid(random));
  if (!IsUuid(encoder.uuid())) return Invalid("the UUID must be 32 hex digits, as 8-4-4-4-12");
  return absl::OkStatus();
}

}  // namespace

absl::Status CheckName(std::string_view name) {
  // U+0080 to U+009F are control characters too.
  const auto is_high_control = [](unsigned char a, unsigned char b) {
    return a == 0xC2 && b < 0xA0;
  };
  if (name.empty() || name.size() > 255 || std::ranges::any_of(name, absl::ascii_iscntrl) ||
      std::ranges::adjacent_find(name, is_high_control) != name.end()) {
    return Invalid("a dictionary's name has 1 to 255 bytes and no control characters");
  }
  return absl::OkStatus();
}

absl::StatusOr<v1::DictionarySpec> CompleteSpec(v1::DictionarySpec spec, absl::BitGenRef random) {
  if (spec.ByteSizeLong() > 16 << 10) return Invalid("a dictionary's spec has at most 16 KiB");
  if (!IsShallow(spec.key_type()) || !IsShallow(spec.value_type())) {
    return Invalid("composite types nest at most 8 deep");
  }
  spec.DiscardUnknownFields();
  if (spec.max_occupancy() == 0) spec.set_max_occupancy(MapOptions{}.max_occupancy);
  if (!(spec.max_occupancy() >= 0.1 && spec.max_occupancy() <= 0.95)) {
    return Invalid("the occupancy threshold must be from 0.1 to 0.95");
  }
  if (spec.has_encoder()) GPUDICT_RETURN_IF_ERROR(CompleteEncoder(spec, random));
  GPUDICT_RETURN_IF_ERROR(OptionsOf(spec).status());
  return spec;
}

absl::StatusOr<MapOptions> OptionsOf(const v1::DictionarySpec& spec) {
  const auto read = [](const v1::Type& type, Role role) {
    return ReadType(type.element(), type.dimension(), role, reason::kInvalidRequest);
  };
  MapOptions options{.max_occupancy = spec.max_occupancy()};
  GPUDICT_ASSIGN_OR_RETURN(options.key_type, read(spec.key_type(), kKeys));
  if (spec.has_value_type()) {
    GPUDICT_ASSIGN_OR_RETURN(options.value_type, read(spec.value_type(), kValues));
  }
  return options;
}

EncoderState StateOf(const v1::EncoderSpec& spec) {
  EncoderState state{spec.first_code(), spec.next_code()};
  if (spec.has_unknown_code()) state.unknown_code = spec.unknown_code();
  if (spec.has_null_code()) state.null_code = spec.null_code();
  state.frozen = spec.frozen();
  return state;
}

}  // namespace gpudict::server
