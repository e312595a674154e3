#include "tests/durability/random_writes.h"

#include <array>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"

namespace gpudict::testing {
namespace {

using enum Write::Kind;
using enum client::Element;

constexpr std::array<Shape, 7> kShapes = {{
    kSharedShape,
    {kString, kString},
    {kInt32, kFloat32, /*dimension=*/4},
    {kId128, kNone},
    {kInt64, kBinary},
    {kString, kInt64, 0, /*encoder=*/true},
    {kInt64, kInt64, 0, /*encoder=*/true},
}};

constexpr uint64_t kNamesPerOwner = 4;
constexpr uint64_t kKeysPerDictionary = 200;
constexpr int64_t kMaxOwners = 16;

}  // namespace

Write RandomWrites::Next(const Model& model) {
  const auto own_name = [&] { return absl::StrCat(NamePrefix(), Below(kNamesPerOwner)); };
  Write write{.name = model.contains(kSharedName) && Below(4) == 0 ? kSharedName : own_name()};
  const auto found = model.find(write.name);
  if (found == model.end()) {
    write.kind = kCreate;
    write.target.shape = kShapes[Below(kShapes.size())];
    untouched_.erase(write.name);
    if (write.target.shape.encoder) {
      write.target.uuid = absl::StrFormat("00000000-0000-4000-8000-%012x", random_() >> 16);
      untouched_.insert(write.name);
    }
    return write;
  }

  write.target = {found->second.shape, found->second.instance, "", found->second.next_code};
  write.kind = ChooseKind(write);
  if (write.kind != kImport) untouched_.erase(write.name);
  if (write.kind == kRename) {
    while (write.new_name.empty() || write.new_name == write.name) write.new_name = own_name();
    untouched_.erase(write.new_name);
  } else if (write.kind == kImport) {
    AddVocabulary(write);
  } else if (write.kind >= kInsert) {
    AddRows(write);
  }
  return write;
}

Model RandomWrites::OwnPart(const Model& all) const {
  Model own;
  for (const auto& [name, dictionary] : all) {
    if (name == kSharedName || name.starts_with(NamePrefix())) own[name] = dictionary;
  }
  if (own.contains(kSharedName)) {
    std::erase_if(own[kSharedName].entries, [&](const auto& entry) {
      return NumberIn<int64_t>(entry.first) % kMaxOwners != owner_;
    });
  }
  return own;
}

// As a path, this would leave the data directory.
std::string RandomWrites::NamePrefix() const { return absl::StrCat("../writer", owner_, "/"); }

std::string RandomWrites::Key(const Write& write) {
  const int64_t number = Below(kKeysPerDictionary);
  if (write.name == kSharedName) return BytesOf(number * kMaxOwners + owner_);
  switch (write.target.shape.key) {
    case kInt32:
      return BytesOf<int32_t>(number - 3);
    case kInt64:
      return BytesOf(number - 3);
    case kId128:
      return BytesOf(-number) + BytesOf(-number);
    default:
      return number == 0 ? "" : absl::StrCat(number, std::string(number % 23, 'k'));
  }
}

std::string RandomWrites::Value(const Shape& shape) {
  // Sums of quarters are exact in any order.
  if (shape.value == kFloat64) return BytesOf(static_cast<double>(1 + Below(1000)) / 4);
  if (shape.value == kFloat32) return BytesOf(random_()) + BytesOf(random_());
  return std::string(Below(40), static_cast<char>('a' + Below(26)));
}

Write::Kind RandomWrites::ChooseKind(const Write& write) {
  const Shape& shape = write.target.shape;
  if (untouched_.contains(write.name) && Below(2) == 0) return kImport;
  if (write.name != kSharedName && Below(8) == 0) {
    return std::array{kDrop, kClear, kRename, shape.encoder ? kFreeze : kDrop}[Below(4)];
  }
  if (Below(5) == 0) return kErase;
  if (shape.encoder) return kEncode;
  if (shape.value == kFloat64 && Below(3) != 0) return kSum;
  return Below(2) == 0 ? kInsert : kUpsert;
}

void RandomWrites::AddRows(Write& write) {
  const Shape& shape = write.target.shape;
  const bool has_values = write.kind != kErase && !shape.encoder && shape.value != kNone;
  for (uint64_t rows = Below(40); rows > 0; --rows) {
    write.keys.push_back(Key(write));
    if (has_values) write.values.push_back(Value(shape));
  }
}

void RandomWrites::AddVocabulary(Write& write) {
  int64_t code = write.target.next_code;
  for (uint64_t rows = 1 + Below(10); rows > 0; --rows) {
    code += 1 + Below(3);
    write.keys.push_back(write.target.shape.key == kString ? absl::StrCat(code) : BytesOf(code));
    write.values.push_back(BytesOf(code));
  }
}

}  // namespace gpudict::testing
