// The server's column decoders. The input is a byte that picks the role, two that pick the type
// for the plain form, and a serialized Column.
#include <google/protobuf/text_format.h>

#include <algorithm>

#include "absl/log/globals.h"
#include "server/wire/packed.h"
#include "server/wire/plain.h"
#include "tests/fuzz/target.h"
#include "utf8_validity.h"

namespace gpudict::fuzz {
namespace {

using server::Slice;

Device& Cpu() {
  static const std::unique_ptr<Device> device = *Device::Open({.name = "cpu", .threads = 1});
  return *device;
}

absl::StatusOr<Column> Read(const v1::Column& wire, server::Role role, int element,
                            uint32_t dimension) {
  if (server::IsPacked(wire)) return server::ReadPacked(Cpu(), wire, role);
  const auto type = server::ReadType(element, dimension, role, reason::kTypeMismatch);
  return server::ReadPlain(Cpu(), wire, type.ok() ? std::optional(*type) : std::nullopt, role);
}

// What the kernels take for granted.
void CheckRows(const Slice& all, server::Role role) {
  const Column& column = *all.column;
  Require(all.Start(0) == 0 && all.Start(all.rows) == column.bytes, "the rows span the data");
  for (uint64_t row = 0; row < all.rows; ++row) {
    Require(all.Start(row) <= all.Start(row + 1), "offsets rise");
    if (column.present && column.present.as<uint8_t>()[row] == 0) continue;
    const std::string_view bytes(column.data.as<char>() + all.Start(row),
                                 all.Start(row + 1) - all.Start(row));
    Require(bytes.size() <= role.max_row_bytes(), "rows keep to their limit");
    Require(column.type.element != Element::kString || utf8_range::IsStructurallyValid(bytes),
            "strings are UTF-8");
  }
}

v1::Column Packed(Column column) {
  v1::Column wire;
  server::WritePacked(Slice::All(std::make_shared<const Column>(std::move(column))), wire);
  return wire;
}

std::string Seed(server::Role role, Type type, const char* plain, bool pack) {
  v1::Column wire;
  Require(google::protobuf::TextFormat::ParseFromString(plain, &wire), plain);
  if (pack) wire = Packed(*server::ReadPlain(Cpu(), wire, type, role));
  return std::string{static_cast<char>(role.is_key), static_cast<char>(type.element),
                     static_cast<char>(type.dimension)} +
         wire.SerializeAsString();
}

}  // namespace

bool Decode(std::string_view input) {
  // Protobuf logs each string that is not UTF-8.
  absl::SetMinLogLevel(absl::LogSeverityAtLeast::kFatal);
  v1::Column wire;
  if (input.size() < 3 || !wire.ParseFromString(input.substr(3))) return false;
  const server::Role role = input[0] % 2 != 0 ? server::kKeys : server::kValues;
  absl::StatusOr<Column> column = Read(wire, role, input[1], input[2]);
  if (!column.ok()) {
    Require(absl::IsInvalidArgument(column.status()), "a refusal blames the input");
    return false;
  }
  const Slice all = Slice::All(std::make_shared<const Column>(*std::move(column)));
  CheckRows(all, role);

  v1::Column packed;
  server::WritePacked(all, packed);
  column = server::ReadPacked(Cpu(), packed, role);
  Require(
      column.ok() && Packed(*std::move(column)).SerializeAsString() == packed.SerializeAsString(),
      "a column survives the log");
  v1::Column plain;
  server::WritePlain(all, plain);
  Require(static_cast<uint64_t>(plain.nulls_size()) == all.rows, "the plain form has every row");
  return true;
}

std::vector<std::string> Seeds() {
  using enum Element;
  using server::kKeys;
  using server::kValues;
  std::vector<std::string> seeds;
  for (const bool pack : {false, true}) {
    seeds.insert(
        seeds.end(),
        {Seed(kKeys, {kInt8}, "ints: [-128, 0, 127] nulls: [false, true, false]", pack),
         Seed(kKeys, {kUint64}, "uints: [0, 18446744073709551615]", pack),
         Seed(kValues, {kFloat16, 2}, "floats: [0.1, -0.0, nan, inf]", pack),
         Seed(kKeys, {kString}, R"(strings: ["", "é", "a\0b"] nulls: [true, false, false])", pack),
         Seed(kValues, {kBinary}, R"(binaries: ["\377", ""])", pack),
         Seed(kKeys, {kId128}, R"(binaries: "0123456789abcdef")", pack)});
  }
  return seeds;
}

}  // namespace gpudict::fuzz
