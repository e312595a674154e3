// Frames records and writes them to a file, on several threads when they are large.
#pragma once

#include <cstdint>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/cord.h"
#include "core/storage/file_system.h"
#include "core/storage/format.h"
#include "core/storage/in_order_tasks.h"

namespace gpudict::storage {

// After an error the file has a gap, and the writer is of no further use.
class RecordWriter {
 public:
  // Writes from `header.synced_size` on. `file` must outlive the writer.
  RecordWriter(File& file, const FileHeader& header);

  absl::Status Add(const absl::Cord& record);
  // Returns once everything added is written, though not synced.
  absl::Status Flush();

  // The offset after the last record added.
  uint64_t end() const { return end_; }

 private:
  absl::Status Dispatch();

  File& file_;
  const uint64_t first_position_;
  const uint64_t nonce_;
  uint64_t end_;
  std::vector<Frame> pending_;
  InOrderTasks<absl::Status> writes_;
};

}  // namespace gpudict::storage
