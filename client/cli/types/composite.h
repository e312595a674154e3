// Packs the parts of composite keys into bytes that sort as the parts do, and back.
#pragma once

#include <cstddef>
#include <vector>

#include "absl/status/statusor.h"
#include "client/cpp/column.h"

namespace gpudict::cli {

// In place: a little-endian signed integer to bytes that sort as it does, and the reverse.
void OrderSigned(char* bytes, size_t width);
void RestoreSigned(char* bytes, size_t width);

// A row with a null part is null.
client::Column JoinParts(const std::vector<client::Column>& parts);
absl::StatusOr<std::vector<client::Column>> SplitParts(const client::Column& keys,
                                                       const client::Type& type);

}  // namespace gpudict::cli
