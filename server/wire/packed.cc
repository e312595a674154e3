#include "server/wire/packed.h"

#include <algorithm>
#include <cstring>
#include <span>
#include <utility>

#include "absl/strings/cord.h"
#include "absl/strings/str_cat.h"
#include "common/copy_bytes.h"
#include "common/string_rows.h"

namespace gpudict::server {
namespace {

template <typename... Parts>
absl::Status Malformed(Role role, const Parts&... parts) {
  return Error(reason::kMalformedColumn,
               absl::StrCat("the ", role.name, " are malformed: ", parts...));
}

absl::Status CheckSizes(const v1::Column& wire, Type type, Role role) {
  const uint64_t rows = wire.rows();
  if (wire.ints_size() + wire.uints_size() + wire.floats_size() + wire.strings_size() +
          wire.binaries_size() + wire.nulls_size() !=
      0) {
    return Malformed(role, "they have both packed and plain fields; use one form");
  }
  const uint64_t data = wire.data().size();
  const uint64_t offsets = wire.offsets().size();
  if (!type.is_variable()) {
    if (data % type.width() != 0 || data / type.width() != rows) {
      return Malformed(role, data, " bytes of data are not ", rows, " rows of ", type.Name());
    }
    if (offsets != 0) return Malformed(role, type.Name(), " has no offsets");
  } else if (offsets % 8 != 0 || std::max<uint64_t>(offsets / 8, 1) - 1 != rows) {
    return Malformed(role, rows, " rows need one 64-bit offset more than that, not ", offsets,
                     " bytes of them");
  }
  if (!wire.validity().empty() && wire.validity().size() != (rows + 7) / 8) {
    return Malformed(role, rows, " rows need ", (rows + 7) / 8, " bytes of validity, not ",
                     wire.validity().size());
  }
  return absl::OkStatus();
}

bool HasNulls(std::string_view validity, uint64_t rows) {
  if (validity.empty()) return false;
  if (validity.substr(0, rows / 8).find_first_not_of('\xFF') != std::string_view::npos) return true;
  return rows % 8 != 0 && (~validity.back() & ((1 << rows % 8) - 1)) != 0;
}

absl::Status CheckStrings(const Column& column, Role role) {
  const std::span offsets(column.offsets.as<int64_t>(), column.rows + 1);
  const std::string_view data(column.data.as<char>(), column.bytes);
  const bool spans_data = offsets.front() == 0 && std::cmp_equal(offsets.back(), column.bytes);
  const bool is_text = column.type.element == Element::kString;
  if (spans_data &&
      AreAllRowsValid(offsets, column.data.as<char>(), role.max_row_bytes(), is_text)) {
    return absl::OkStatus();
  }
  if (!spans_data || !std::ranges::is_sorted(offsets)) {
    return Malformed(role, "the offsets must rise from 0 to the ", column.bytes, " bytes of data");
  }
  for (uint64_t row = 0; row < column.rows; ++row) {
    if (column.present && column.present.as<uint8_t>()[row] == 0) continue;
    const std::string_view bytes = data.substr(offsets[row], offsets[row + 1] - offsets[row]);
    GPUDICT_RETURN_IF_ERROR(CheckBytes(bytes, row, column.type, role));
  }
  return absl::OkStatus();
}

absl::Cord Share(const Slice& slice, const void* data, uint64_t size) {
  const std::string_view bytes(static_cast<const char*>(data), size);
  if (size < kLeastSharedBytes) return absl::Cord(bytes);
  return absl::MakeCordFromExternal(bytes, [column = slice.column] {});
}

}  // namespace

absl::StatusOr<Type> CheckPacked(const v1::Column& wire, Role role) {
  GPUDICT_ASSIGN_OR_RETURN(const Type type,
                           ReadType(wire.element(), wire.dimension(), role, reason::kTypeMismatch));
  GPUDICT_RETURN_IF_ERROR(CheckSizes(wire, type, role));
  return type;
}

absl::StatusOr<Column> ReadPacked(Device& device, const v1::Column& wire, Role role,
                                  Buffer in_place) {
  GPUDICT_ASSIGN_OR_RETURN(const Type type, CheckPacked(wire, role));
  const std::string_view validity = wire.validity();
  const Column::Shape shape{type, wire.rows(), HasNulls(validity, wire.rows()), wire.data().size()};
  Column column{type, shape.rows, shape.bytes, std::move(in_place)};
  if (!column.data || type.is_variable()) {
    GPUDICT_ASSIGN_OR_RETURN(column, Column::Allocate(device, shape, Space::kHost));
    CopyBytes(wire.data(), column.data.data());
  } else if (shape.nullable) {
    GPUDICT_ASSIGN_OR_RETURN(column.present, device.Allocate(shape.rows, Space::kHost));
  }
  auto* present = column.present.as<uint8_t>();
  for (uint64_t row = 0; shape.nullable && row < shape.rows; ++row) {
    present[row] = validity[row / 8] >> row % 8 & 1;
  }
  if (type.is_variable()) {
    *column.offsets.as<uint64_t>() = 0;
    CopyBytes(wire.offsets(), column.offsets.data());
    GPUDICT_RETURN_IF_ERROR(CheckStrings(column, role));
  }
  return column;
}

void DescribePacked(Type type, uint64_t rows, v1::Column& wire) {
  wire.set_element(static_cast<v1::ElementType>(type.element));
  wire.set_dimension(type.dimension);
  wire.set_rows(rows);
}

void WritePacked(const Slice& slice, v1::Column& wire) {
  const Column& column = *slice.column;
  DescribePacked(column.type, slice.rows, wire);
  const uint64_t start = slice.Start(0);
  wire.set_data(Share(slice, column.data.data() + start, slice.Start(slice.rows) - start));
  if (column.offsets) {
    const std::span offsets(column.offsets.as<uint64_t>() + slice.first, slice.rows + 1);
    if (start == 0) {
      wire.set_offsets(Share(slice, offsets.data(), offsets.size_bytes()));
    } else {
      std::string rebased(offsets.size_bytes(), '\0');
      for (uint64_t row = 0; row <= slice.rows; ++row) {
        const uint64_t offset = offsets[row] - start;
        std::memcpy(&rebased[row * 8], &offset, 8);
      }
      wire.set_offsets(absl::Cord(std::move(rebased)));
    }
  }
  if (column.present) {
    const uint8_t* present = column.present.as<uint8_t>() + slice.first;
    if (std::memchr(present, 0, slice.rows)) wire.set_validity(PackBits(present, slice.rows));
  }
}

std::string PackBits(const uint8_t* flags, uint64_t rows) {
  // The product gathers the low bit of each of eight bytes in its top byte.
  const auto pack = [](const uint8_t* eight, uint64_t count) {
    uint64_t word = 0;
    std::memcpy(&word, eight, count);
    return static_cast<char>(word * 0x0102040810204080 >> 56);
  };
  std::string bits((rows + 7) / 8, '\0');
  for (uint64_t i = 0; i < rows / 8; ++i) bits[i] = pack(flags + 8 * i, 8);
  if (rows % 8 != 0) bits.back() = pack(flags + rows / 8 * 8, rows % 8);
  return bits;
}

}  // namespace gpudict::server
