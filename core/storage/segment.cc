#include "core/storage/segment.h"

#include <algorithm>
#include <utility>

#include "core/status.h"

namespace gpudict::storage {
namespace {

// Allocating waits for writes in progress, so a growing segment takes space in growing steps.
constexpr uint64_t kMinStep = uint64_t{1} << 20;
constexpr uint64_t kMaxStep = uint64_t{256} << 20;

}  // namespace

absl::StatusOr<Segment> Segment::Create(const Directory& directory, uint64_t store_id,
                                        uint64_t first_position) {
  GPUDICT_ASSIGN_OR_RETURN(std::unique_ptr<File> file,
                           directory.CreatePartial(directory.SegmentPath(first_position)));
  return Segment{std::move(file),
                 {FileKind::kOpenSegment, store_id, first_position, kHeaderSize, NewId()}};
}

absl::Status Segment::Publish(const Directory& directory) const {
  return directory.Publish(*file, directory.SegmentPath(header.first_position), header);
}

absl::Status Segment::Sync(uint64_t size) {
  GPUDICT_RETURN_IF_ERROR(file->Sync());
  header.synced_size = size;
  return WriteHeader(*file, header);
}

absl::Status Segment::Seal() {
  header.kind = FileKind::kSealedSegment;
  GPUDICT_RETURN_IF_ERROR(WriteHeader(*file, header));
  GPUDICT_RETURN_IF_ERROR(file->Truncate(header.synced_size));
  return file->Sync();
}

absl::Status SegmentSpace::Hold(uint64_t bytes) {
  const uint64_t needed = used_ + bytes;
  if (needed <= allocated_) return absl::OkStatus();
  const absl::Status status = GrowTo(needed + std::clamp(used_, kMinStep, kMaxStep));
  return HasReason(status, reason::kDiskFull) ? GrowTo(needed) : status;
}

void SegmentSpace::HoldUpTo(uint64_t bytes) {
  while (bytes > held() && HasReason(GrowTo(used_ + bytes), reason::kDiskFull)) bytes /= 2;
}

absl::Status SegmentSpace::HoldAtMost(uint64_t bytes) {
  if (held() <= bytes) return absl::OkStatus();
  allocated_ = used_ + bytes;
  return file_->Truncate(allocated_);
}

void SegmentSpace::Use(uint64_t bytes) {
  used_ += bytes;
  allocated_ = std::max(allocated_, used_);
}

absl::Status SegmentSpace::GrowTo(uint64_t size) {
  absl::Status status = file_->Allocate(allocated_, size - allocated_);
  if (status.ok()) {
    allocated_ = size;
  } else {
    // A failed allocation may have taken every free block, which is no harm to the records.
    file_->Truncate(allocated_).IgnoreError();
  }
  return status;
}

}  // namespace gpudict::storage
