#include "client/cli/types/spec_json.h"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <span>
#include <stdexcept>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "client/cli/shell/console.h"
#include "client/cli/types/type_name.h"

namespace gpudict::cli {
namespace {

// In the order of the enums' numbers.
constexpr std::string_view kKinds[] = {"KIND_UNSPECIFIED", "KIND_BOOLEAN",   "KIND_DATE",
                                       "KIND_TIME",        "KIND_TIMESTAMP", "KIND_DURATION",
                                       "KIND_DECIMAL",     "KIND_FLOAT16",   "KIND_FIXED_BINARY",
                                       "KIND_INTERVAL",    "KIND_COMPOSITE"};
constexpr std::string_view kUnits[] = {"UNIT_UNSPECIFIED", "UNIT_SECOND", "UNIT_MILLISECOND",
                                       "UNIT_MICROSECOND", "UNIT_NANOSECOND"};
constexpr std::string_view kElementPrefix = "ELEMENT_TYPE_";

Json ToJson(const Type& type) {
  Json json = {{"element", absl::StrCat(kElementPrefix,
                                        absl::AsciiStrToUpper(client::TypeName(type.element)))}};
  if (type.dimension > 0) json["dimension"] = type.dimension;
  const client::LogicalType& logical = type.logical;
  if (logical.kind == Kind::kNone) return json;
  Json& out = json["logical"];
  out["kind"] = kKinds[static_cast<int>(logical.kind)];
  if (logical.unit != Unit::kNone) out["unit"] = kUnits[static_cast<int>(logical.unit)];
  if (!logical.timezone.empty()) out["timezone"] = logical.timezone;
  if (logical.precision != 0) out["precision"] = logical.precision;
  if (logical.scale != 0) out["scale"] = logical.scale;
  if (logical.byte_width != 0) out["byteWidth"] = logical.byte_width;
  for (const auto& part : logical.parts) {
    out["parts"].push_back({{"name", part.name}, {"type", ToJson(part.type)}});
  }
  return json;
}

template <typename Enum>
Enum EnumAt(const Json& json, const char* key, std::span<const std::string_view> names) {
  const auto name = std::ranges::find(names, json.value(key, std::string(names[0])));
  if (name == names.end()) throw std::invalid_argument(absl::StrCat("unknown ", key));
  return static_cast<Enum>(name - names.begin());
}

// Protobuf JSON writes 64-bit integers as strings, and accepts numbers.
std::optional<int64_t> IntegerAt(const Json& json, const char* key) {
  if (!json.contains(key)) return std::nullopt;
  return json[key].is_string() ? std::stoll(json[key].get<std::string>())
                               : json[key].get<int64_t>();
}

Type TypeFrom(const Json& json) {
  const auto physical = client::ParseType(
      absl::AsciiStrToLower(json.at("element").get<std::string>().substr(kElementPrefix.size())));
  if (!physical.ok()) throw std::invalid_argument("unknown element");
  const Json logical = json.value("logical", Json::object());
  Type type{physical->element,
            json.value("dimension", 0U),
            {.kind = EnumAt<Kind>(logical, "kind", kKinds),
             .unit = EnumAt<Unit>(logical, "unit", kUnits),
             .timezone = logical.value("timezone", ""),
             .precision = logical.value("precision", 0),
             .scale = logical.value("scale", 0),
             .byte_width = logical.value("byteWidth", 0U)}};
  for (const Json& part : logical.value("parts", Json::array())) {
    type.logical.parts.push_back({part.value("name", ""), TypeFrom(part.at("type"))});
  }
  return type;
}

}  // namespace

std::string SpecToJson(const client::Spec& spec) {
  Json json = {{"keyType", ToJson(spec.key)}};
  if (spec.value) json["valueType"] = ToJson(*spec.value);
  if (const auto& encoder = spec.encoder) {
    Json& out = json["encoder"];
    out["firstCode"] = absl::StrCat(encoder->first_code);
    if (encoder->unknown_code) out["unknownCode"] = absl::StrCat(*encoder->unknown_code);
    if (encoder->null_code) out["nullCode"] = absl::StrCat(*encoder->null_code);
    out["uuid"] = encoder->uuid;
    out["nextCode"] = absl::StrCat(encoder->next_code);
    out["frozen"] = encoder->frozen;
  }
  json["maxOccupancy"] = spec.max_occupancy;
  json["volatile"] = spec.is_volatile;
  return json.dump();
}

absl::StatusOr<client::Spec> SpecFromJson(std::string_view text) {
  try {
    const Json json = Json::parse(text);
    client::Spec spec{.key = TypeFrom(json.at("keyType")),
                      .max_occupancy = json.value("maxOccupancy", 0.0),
                      .is_volatile = json.value("volatile", false)};
    if (json.contains("valueType")) spec.value = TypeFrom(json["valueType"]);
    if (json.contains("encoder")) {
      const Json& encoder = json["encoder"];
      spec.encoder = {.first_code = IntegerAt(encoder, "firstCode").value_or(0),
                      .unknown_code = IntegerAt(encoder, "unknownCode"),
                      .null_code = IntegerAt(encoder, "nullCode"),
                      .uuid = encoder.value("uuid", ""),
                      .next_code = IntegerAt(encoder, "nextCode").value_or(0),
                      .frozen = encoder.value("frozen", false)};
    }
    return spec;
  } catch (const std::exception& error) {
    return absl::InvalidArgumentError(
        absl::StrCat("its description of the dictionary is damaged: ", error.what()));
  }
}

}  // namespace gpudict::cli
