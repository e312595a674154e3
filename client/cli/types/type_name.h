// The names of types, logical ones included, as docs/types.md lists them.
#pragma once

#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "client/cpp/spec.h"

namespace gpudict::cli {

using client::Element;
using client::Type;
using Kind = client::LogicalType::Kind;
using Unit = client::LogicalType::Unit;

// What a type is for. Only keys are composite, only values are vectors, and float16 differs.
enum class Role { kKey, kValue };

inline constexpr std::string_view kUnitNames[] = {"", "s", "ms", "us", "ns"};

std::string NameOf(const Type& type);
absl::StatusOr<Type> ParseType(std::string_view name, Role role);

// Such as "map of int64 to float32[64]".
std::string Describe(const client::Spec& spec);
// "map", "set" or "encoder".
std::string_view KindOf(const client::Spec& spec);

}  // namespace gpudict::cli
