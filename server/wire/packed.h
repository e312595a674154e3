// Columns in the packed form: Arrow's buffers in `bytes` fields.
#pragma once

#include <cstdint>
#include <string>

#include "gpudict/v1/column.pb.h"
#include "server/wire/slice.h"
#include "server/wire/types.h"

namespace gpudict::server {

// Fewer bytes are copied, so that a small reply which waits for its reader does not hold on to a
// whole launch's results.
inline constexpr uint64_t kLeastSharedBytes = 4096;

inline bool IsPacked(const v1::Column& wire) {
  return wire.element() != v1::ELEMENT_TYPE_UNSPECIFIED;
}

// Checks the type and the sizes of the buffers, which is all there is to check in rows of a fixed
// width.
absl::StatusOr<Type> CheckPacked(const v1::Column& wire, Role role);

// Copies the buffers into Space::kHost and checks the copy. Any thread may call it. Rows of a fixed
// width that are also `in_place`, where kernels can read them, stay there.
absl::StatusOr<Column> ReadPacked(Device& device, const v1::Column& wire, Role role,
                                  Buffer in_place = {});

void DescribePacked(Type type, uint64_t rows, v1::Column& wire);

// `wire` refers to the slice's memory, and keeps it alive.
void WritePacked(const Slice& slice, v1::Column& wire);

// From a byte a row, 0 or 1, to a bit a row.
std::string PackBits(const uint8_t* flags, uint64_t rows);

}  // namespace gpudict::server
