// Turns what a directory holds after a stop of any kind into records and a log to go on with.
#pragma once

#include <cstdint>
#include <memory>

#include "absl/status/statusor.h"
#include "core/storage/directory.h"
#include "core/storage/segment.h"
#include "core/storage/store.h"

namespace gpudict::storage {

struct Recovered {
  std::unique_ptr<File> lock;
  // Published, and synced up to its last record.
  Segment tail;
  uint64_t tail_file_size = kHeaderSize;
  uint64_t last_position = 0;
  uint64_t snapshot_bytes = 0;
  // Of the records that follow the snapshot.
  uint64_t log_bytes = 0;
};

// Changes nothing until every record is replayed. Needs no free space, except in a new directory.
absl::StatusOr<Recovered> Recover(const Directory& directory, Replay replay);

}  // namespace gpudict::storage
