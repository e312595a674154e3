#include "client/cpp/type.h"

#include <algorithm>
#include <array>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "client/cpp/error.h"

namespace gpudict::client {
namespace {

struct ElementTraits {
  std::string_view name;
  size_t width;
};

constexpr auto kTraits = std::to_array<ElementTraits>({
    {"none", 0},
    {"int8", 1},
    {"int16", 2},
    {"int32", 4},
    {"int64", 8},
    {"uint8", 1},
    {"uint16", 2},
    {"uint32", 4},
    {"uint64", 8},
    {"float16", 2},
    {"float32", 4},
    {"float64", 8},
    {"string", 0},
    {"binary", 0},
    {"id128", 16},
});

// A newer server may have elements that this library lacks.
const ElementTraits& TraitsOf(Element element) {
  const auto index = static_cast<size_t>(element);
  return kTraits[index < kTraits.size() ? index : 0];
}

}  // namespace

bool LogicalType::operator==(const LogicalType&) const = default;

size_t WidthOf(Element element) { return TraitsOf(element).width; }

std::string TypeName(Element element, uint32_t dimension) {
  const std::string_view name = TraitsOf(element).name;
  return dimension == 0 ? std::string(name) : absl::StrCat(name, "[", dimension, "]");
}

absl::StatusOr<Type> ParseType(std::string_view name) {
  const std::string_view stem = name.substr(0, name.find('['));
  std::string_view suffix = name.substr(stem.size());
  const auto* found =
      std::ranges::find(kTraits.begin() + 1, kTraits.end(), stem, &ElementTraits::name);
  Type type{.element = static_cast<Element>(found - kTraits.begin())};
  if (found != kTraits.end() && suffix.empty()) return type;
  if (IsNumeric(type.element) && absl::ConsumePrefix(&suffix, "[") &&
      absl::ConsumeSuffix(&suffix, "]") && absl::SimpleAtoi(suffix, &type.dimension) &&
      type.dimension > 0) {
    return type;
  }
  return InvalidInput(
      ErrorReason::kInvalidRequest,
      absl::StrCat("\"", name,
                   "\" is not a type; use int8 to int64, uint8 to uint64, float16 to "
                   "float64, string, binary, id128, or a vector such as float32[64]"));
}

}  // namespace gpudict::client
