#include "client/cli/types/type_name.h"

#include <algorithm>
#include <optional>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/strip.h"
#include "client/cli/shell/errors.h"

namespace gpudict::cli {
namespace {

// Splits at the commas that are outside brackets.
std::vector<std::string_view> SplitArguments(std::string_view text) {
  std::vector<std::string_view> arguments;
  size_t start = 0;
  int depth = 0;
  for (size_t i = 0; i <= text.size(); ++i) {
    if (i == text.size() || (text[i] == ',' && depth == 0)) {
      arguments.push_back(absl::StripAsciiWhitespace(text.substr(start, i - start)));
      start = i + 1;
    } else {
      depth += (text[i] == '(' || text[i] == '[') - (text[i] == ')' || text[i] == ']');
    }
  }
  return arguments;
}

// The arguments in `name` if it is `opening`, arguments, and the matching bracket. Otherwise none.
std::vector<std::string_view> ArgumentsOf(std::string_view name, std::string_view opening) {
  if (!absl::ConsumePrefix(&name, opening) ||
      !absl::ConsumeSuffix(&name, opening.ends_with('(') ? ")" : "]")) {
    return {};
  }
  return SplitArguments(name);
}

std::optional<Type> ParseTemporal(std::string_view name) {
  for (const auto& [opening, kind] : {std::pair{"time[", Kind::kTime},
                                      {"timestamp[", Kind::kTimestamp},
                                      {"duration[", Kind::kDuration}}) {
    auto arguments = ArgumentsOf(name, opening);
    Type type{Element::kInt64, 0, {.kind = kind}};
    if (kind == Kind::kTimestamp && arguments.size() == 2 && arguments[1].starts_with("tz=")) {
      type.logical.timezone = arguments[1].substr(3);
      arguments.pop_back();
    }
    if (arguments.size() != 1) continue;
    const auto* unit = std::find(kUnitNames + 1, std::end(kUnitNames), arguments[0]);
    type.logical.unit = static_cast<Unit>(unit - kUnitNames);
    if (unit != std::end(kUnitNames)) return type;
  }
  return std::nullopt;
}

std::optional<Type> ParseScalar(std::string_view name, Role role) {
  if (name == "bool") return Type{Element::kUint8, 0, {.kind = Kind::kBoolean}};
  if (name == "date") return Type{Element::kInt32, 0, {.kind = Kind::kDate}};
  if (name == "interval") return Type{Element::kId128, 0, {.kind = Kind::kInterval}};
  if (name == "uuid" || name == "fixed_binary[16]") return Type{Element::kId128};
  if (name == "float16" && role == Role::kKey) {
    return Type{Element::kFloat32, 0, {.kind = Kind::kFloat16}};
  }
  if (const auto arguments = ArgumentsOf(name, "fixed_binary["); arguments.size() == 1) {
    int32_t width = 0;
    if (!absl::SimpleAtoi(arguments[0], &width) || width <= 0) return std::nullopt;
    return Type{Element::kBinary,
                0,
                {.kind = Kind::kFixedBinary, .byte_width = static_cast<uint32_t>(width)}};
  }
  if (const auto arguments = ArgumentsOf(name, "decimal("); arguments.size() == 2) {
    client::LogicalType decimal{.kind = Kind::kDecimal};
    if (!absl::SimpleAtoi(arguments[0], &decimal.precision) ||
        !absl::SimpleAtoi(arguments[1], &decimal.scale) || decimal.precision < 1 ||
        decimal.precision > 76 || decimal.scale < -76 || decimal.scale > 76) {
      return std::nullopt;
    }
    return Type{decimal.precision <= 18   ? Element::kInt64
                : decimal.precision <= 38 ? Element::kId128
                                          : Element::kBinary,
                0, decimal};
  }
  if (const auto physical = client::ParseType(name); physical.ok()) return *physical;
  return ParseTemporal(name);
}

absl::StatusOr<Type> ParseComposite(const std::vector<std::string_view>& parts) {
  Type composite{Element::kBinary, 0, {.kind = Kind::kComposite}};
  for (const std::string_view part : parts) {
    const size_t colon = part.find(':');
    if (colon == std::string_view::npos ||
        part.find('(') == part.find_first_not_of(' ', colon + 1)) {
      return UsageError("write a composite key as (NAME: TYPE, ...), with no composite part");
    }
    GPUDICT_ASSIGN_OR_RETURN(Type type, ParseType(part.substr(colon + 1), Role::kKey));
    composite.logical.parts.push_back({std::string(part.substr(0, colon)), std::move(type)});
  }
  return composite;
}

}  // namespace

std::string NameOf(const Type& type) {
  const client::LogicalType& logical = type.logical;
  const std::string_view unit = kUnitNames[static_cast<size_t>(logical.unit) % 5];
  switch (logical.kind) {
    case Kind::kBoolean:
      return "bool";
    case Kind::kDate:
      return "date";
    case Kind::kTime:
      return absl::StrCat("time[", unit, "]");
    case Kind::kTimestamp:
      return absl::StrCat("timestamp[", unit,
                          logical.timezone.empty() ? "" : ", tz=", logical.timezone, "]");
    case Kind::kDuration:
      return absl::StrCat("duration[", unit, "]");
    case Kind::kDecimal:
      return absl::StrCat("decimal(", logical.precision, ", ", logical.scale, ")");
    case Kind::kFloat16:
      return "float16";
    case Kind::kFixedBinary:
      return absl::StrCat("fixed_binary[", logical.byte_width, "]");
    case Kind::kInterval:
      return "interval";
    case Kind::kComposite: {
      const auto name_part = [](std::string* out, const client::LogicalType::Part& part) {
        absl::StrAppend(out, part.name, ": ", NameOf(part.type));
      };
      return absl::StrCat("(", absl::StrJoin(logical.parts, ", ", name_part), ")");
    }
    default:
      return client::TypeName(type.element, type.dimension);
  }
}

absl::StatusOr<Type> ParseType(std::string_view name, Role role) {
  name = absl::StripAsciiWhitespace(name);
  if (const auto parts = ArgumentsOf(name, "("); !parts.empty()) {
    if (role == Role::kValue) return UsageError("only keys can be composite");
    return ParseComposite(parts);
  }
  const std::optional<Type> type = ParseScalar(name, role);
  if (!type) {
    return UsageError(absl::StrCat(
        Quoted(name), " is not a type; use one like int64, uint8, float32, string, binary, id128, ",
        "bool, date, timestamp[us], decimal(9, 2), float32[64] or (shop: int32, item: string)"));
  }
  if (type->dimension > 0 && role == Role::kKey) return UsageError("only values can be vectors");
  return *type;
}

std::string_view KindOf(const client::Spec& spec) {
  return spec.encoder ? "encoder" : spec.value ? "map" : "set";
}

std::string Describe(const client::Spec& spec) {
  return absl::StrCat(KindOf(spec), " of ", NameOf(spec.key),
                      spec.value && !spec.encoder ? " to " + NameOf(*spec.value) : "");
}

}  // namespace gpudict::cli
