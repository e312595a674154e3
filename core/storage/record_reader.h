// Reads a file's records, while other threads read and checksum ahead.
#pragma once

#include <cstdint>
#include <string_view>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "absl/strings/cord.h"
#include "core/storage/file_system.h"
#include "core/storage/format.h"

namespace gpudict::storage {

// Calls `visit` with each whole record and returns the offset after the last. A fault within
// `header.synced_size` is an error; one beyond it ends the records.
absl::StatusOr<uint64_t> ReadRecords(File& file, std::string_view path, const FileHeader& header,
                                     absl::FunctionRef<absl::Status(absl::Cord)> visit);

absl::StatusOr<absl::Cord> ReadRange(File& file, uint64_t offset, uint64_t bytes);

}  // namespace gpudict::storage
