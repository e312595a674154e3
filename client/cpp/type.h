// The types of keys and values. gpudict/v1/column.proto describes each field in full.
#pragma once

#include <bit>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "absl/status/statusor.h"

namespace gpudict::client {

// Numbered as in the API, like every enum of this library.
enum class Element {
  kNone,
  kInt8,
  kInt16,
  kInt32,
  kInt64,
  kUint8,
  kUint16,
  kUint32,
  kUint64,
  kFloat16,
  kFloat32,
  kFloat64,
  kString,
  kBinary,
  kId128,
};

constexpr bool IsNumeric(Element e) { return e >= Element::kInt8 && e <= Element::kFloat64; }
constexpr bool IsVariableWidth(Element e) { return e == Element::kString || e == Element::kBinary; }
// In bytes; 0 for strings and binaries.
size_t WidthOf(Element element);

template <typename T>
concept Number =
    std::is_arithmetic_v<T> && !std::same_as<T, bool> && !std::same_as<T, char> && sizeof(T) <= 8;

template <Number T>
inline constexpr Element kElementOf =
    std::is_floating_point_v<T>
        ? (sizeof(T) == 4 ? Element::kFloat32 : Element::kFloat64)
        : static_cast<Element>((std::is_signed_v<T> ? 1 : 5) + std::countr_zero(sizeof(T)));

// What the elements mean. This library carries it to and from the server and does not apply it.
struct LogicalType {
  enum class Kind {
    kNone,
    kBoolean,
    kDate,
    kTime,
    kTimestamp,
    kDuration,
    kDecimal,
    kFloat16,
    kFixedBinary,
    kInterval,
    kComposite,
  };
  enum class Unit { kNone, kSecond, kMillisecond, kMicrosecond, kNanosecond };
  struct Part;

  Kind kind = Kind::kNone;
  Unit unit = Unit::kNone;
  std::string timezone;
  int32_t precision = 0;
  int32_t scale = 0;
  uint32_t byte_width = 0;
  std::vector<Part> parts;

  bool operator==(const LogicalType&) const;
};

struct Type {
  Element element = Element::kNone;
  // Above 0, each row is a vector of this many numbers.
  uint32_t dimension = 0;
  LogicalType logical;

  bool operator==(const Type&) const = default;
};

struct LogicalType::Part {
  std::string name;
  Type type;

  bool operator==(const Part&) const = default;
};

// The name of the physical type, such as "int64", "string", "id128" or "float32[64]".
std::string TypeName(Element element, uint32_t dimension = 0);
// The inverse of TypeName.
absl::StatusOr<Type> ParseType(std::string_view name);

}  // namespace gpudict::client
