#include "client/cli/types/composite.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>
#include <string>

#include "client/cpp/column_builder.h"

namespace gpudict::cli {
namespace {

using client::Column;
using client::ColumnBuilder;
using client::Element;

constexpr char kTopBit = '\x80';
constexpr char kAfterEscapedZero = '\xFF';

bool IsSigned(Element e) { return e >= Element::kInt8 && e <= Element::kInt64; }
bool IsFloat(Element e) { return e == Element::kFloat32 || e == Element::kFloat64; }

void Invert(char* bytes, size_t width) {
  for (size_t i = 0; i < width; ++i) bytes[i] = static_cast<char>(~bytes[i]);
}

template <typename Float>
void UnifyNan(char* bytes) {
  Float value;
  std::memcpy(&value, bytes, sizeof value);
  if (std::isnan(value)) value = std::numeric_limits<Float>::quiet_NaN();
  std::memcpy(bytes, &value, sizeof value);
}

void AppendPart(Element element, std::string_view part, std::string& key) {
  if (client::IsVariableWidth(element)) {
    for (size_t zero = 0; (zero = part.find('\0')) != std::string_view::npos;) {
      key.append(part.substr(0, zero + 1)).push_back(kAfterEscapedZero);
      part.remove_prefix(zero + 1);
    }
    key.append(part).append(2, '\0');
    return;
  }
  key.append(part);
  if (element == Element::kId128) return;
  char* const bytes = key.data() + key.size() - part.size();
  if (element == Element::kFloat32) UnifyNan<float>(bytes);
  if (element == Element::kFloat64) UnifyNan<double>(bytes);
  std::reverse(bytes, bytes + part.size());
  if (IsFloat(element) && (bytes[0] & kTopBit) != 0) {
    Invert(bytes, part.size());
  } else if (IsFloat(element) || IsSigned(element)) {
    bytes[0] ^= kTopBit;
  }
}

// Moves the first part of `key` to `part`. False if the key ends too soon.
bool TakePart(Element element, std::string_view& key, std::string& part) {
  part.clear();
  while (client::IsVariableWidth(element)) {
    const size_t zero = key.find('\0');
    if (zero == std::string_view::npos || zero + 1 == key.size()) return false;
    const bool escaped = key[zero + 1] == kAfterEscapedZero;
    part.append(key.substr(0, zero + escaped));
    key.remove_prefix(zero + 2);
    if (!escaped) return true;
  }
  const size_t width = client::WidthOf(element);
  if (key.size() < width) return false;
  part = key.substr(0, width);
  key.remove_prefix(width);
  if (element == Element::kId128) return true;
  if (IsFloat(element) && (part[0] & kTopBit) == 0) {
    Invert(part.data(), width);
  } else if (IsFloat(element) || IsSigned(element)) {
    part[0] ^= kTopBit;
  }
  std::ranges::reverse(part);
  return true;
}

}  // namespace

static_assert(std::endian::native == std::endian::little);

void OrderSigned(char* bytes, size_t width) {
  std::reverse(bytes, bytes + width);
  bytes[0] ^= kTopBit;
}

void RestoreSigned(char* bytes, size_t width) {
  bytes[0] ^= kTopBit;
  std::reverse(bytes, bytes + width);
}

Column JoinParts(const std::vector<Column>& parts) {
  ColumnBuilder keys(Element::kBinary);
  keys.Reserve(parts[0].rows());
  std::string key;
  for (uint64_t row = 0; row < parts[0].rows(); ++row) {
    if (std::ranges::any_of(parts, [&](const Column& part) { return part.is_null(row); })) {
      keys.AppendNull();
      continue;
    }
    key.clear();
    for (const Column& part : parts) AppendPart(part.element(), part.bytes(row), key);
    keys.Append(key);
  }
  return std::move(keys).Finish();
}

absl::StatusOr<std::vector<Column>> SplitParts(const Column& keys, const client::Type& type) {
  std::vector<ColumnBuilder> builders;
  builders.reserve(type.logical.parts.size());
  for (const auto& part : type.logical.parts) builders.emplace_back(part.type.element);
  std::string bytes;
  for (uint64_t row = 0; row < keys.rows(); ++row) {
    std::string_view key = keys.bytes(row);
    for (size_t i = 0; i < builders.size(); ++i) {
      if (keys.is_null(row)) {
        builders[i].AppendNull();
      } else if (TakePart(type.logical.parts[i].type.element, key, bytes)) {
        builders[i].Append(bytes);
      } else {
        return absl::DataLossError("another client stored a key that lacks a part of its type");
      }
    }
  }
  std::vector<Column> parts;
  parts.reserve(builders.size());
  for (ColumnBuilder& builder : builders) parts.push_back(std::move(builder).Finish());
  return parts;
}

}  // namespace gpudict::cli
