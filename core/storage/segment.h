// One file of the log, and the disk space held at its end.
#pragma once

#include <cstdint>
#include <memory>

#include "absl/status/statusor.h"
#include "core/storage/directory.h"
#include "core/storage/file_system.h"
#include "core/storage/format.h"

namespace gpudict::storage {

struct Segment {
  // A partial file, with nothing in it yet.
  static absl::StatusOr<Segment> Create(const Directory& directory, uint64_t store_id,
                                        uint64_t first_position);

  absl::Status Publish(const Directory& directory) const;
  // Makes the first `size` bytes durable, then says so in the header. The next sync covers that.
  absl::Status Sync(uint64_t size);
  // Records that the synced bytes are all there is and that a successor exists.
  absl::Status Seal();

  std::unique_ptr<File> file;
  FileHeader header;
};

// Keeps a segment's file allocated ahead of its records, so that writing them cannot run out of
// space. One thread at a time may use it while others write the records.
class SegmentSpace {
 public:
  // `file` must outlive this.
  SegmentSpace(File& file, uint64_t used, uint64_t allocated)
      : file_(&file), used_(used), allocated_(allocated) {}

  // Ensures `bytes` beyond those used. On failure it holds no more than before.
  absl::Status Hold(uint64_t bytes);
  // The same, or as large a part as fits.
  void HoldUpTo(uint64_t bytes);
  // Gives back all but `bytes` beyond those used.
  absl::Status HoldAtMost(uint64_t bytes);
  void Use(uint64_t bytes);

  uint64_t used() const { return used_; }
  uint64_t held() const { return allocated_ - used_; }

 private:
  absl::Status GrowTo(uint64_t size);

  File* file_;
  uint64_t used_;
  uint64_t allocated_;
};

}  // namespace gpudict::storage
