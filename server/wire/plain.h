// Columns in the plain form: repeated fields, which any client can fill.
#pragma once

#include <optional>

#include "gpudict/v1/column.pb.h"
#include "server/wire/slice.h"
#include "server/wire/types.h"

namespace gpudict::server {

// Converts to `type`, or without one, to the widest type of the field that is filled. The column
// is in Space::kHost.
absl::StatusOr<Column> ReadPlain(Device& device, const v1::Column& wire, std::optional<Type> type,
                                 Role role);

void WritePlain(const Slice& slice, v1::Column& wire);

}  // namespace gpudict::server
