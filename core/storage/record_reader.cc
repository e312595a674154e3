#include "core/storage/record_reader.h"

#include <algorithm>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "common/status_macros.h"
#include "core/storage/in_order_tasks.h"

namespace gpudict::storage {
namespace {

// Cuts a file into frames, without checking their checksums.
class FrameScanner {
 public:
  FrameScanner(File& file, const FileHeader& header, uint64_t limit)
      : file_(file), header_(header), limit_(limit) {}

  // Empty where nothing like a frame follows.
  absl::StatusOr<std::optional<Frame>> Next() {
    Frame frame{.offset = offset_};
    if (limit_ - offset_ < sizeof(FrameHeader)) return std::nullopt;
    GPUDICT_ASSIGN_OR_RETURN(absl::Cord bytes, Take(sizeof(FrameHeader)));
    bytes.Flatten().copy(reinterpret_cast<char*>(&frame.header), sizeof(FrameHeader));

    const bool stale = frame.offset >= header_.synced_size && frame.header.nonce != header_.nonce;
    const uint64_t size = frame.header.payload_size();
    if (stale || size > std::min(kMaxFramePayload, limit_ - offset_)) return std::nullopt;
    GPUDICT_ASSIGN_OR_RETURN(frame.payload, Take(size));
    return frame;
  }

 private:
  // Beyond the synced size lies mostly unwritten space, so it is read only as needed.
  static constexpr uint64_t kTailReadBytes = uint64_t{64} << 10;

  absl::StatusOr<absl::Cord> Take(uint64_t bytes) {
    while (block_.size() < bytes) {
      while (!reads_.full() && requested_ < header_.synced_size) {
        Request(std::min(kTaskBytes, header_.synced_size - requested_));
      }
      if (reads_.empty()) Request(std::min(std::max(bytes, kTailReadBytes), limit_ - requested_));
      GPUDICT_ASSIGN_OR_RETURN(absl::Cord next, reads_.Next());
      block_.Append(std::move(next));
    }
    absl::Cord taken = block_.Subcord(0, bytes);
    block_.RemovePrefix(bytes);
    offset_ += bytes;
    return taken;
  }

  void Request(uint64_t bytes) {
    reads_.Add(bytes, [this, bytes, at = requested_] { return ReadRange(file_, at, bytes); });
    requested_ += bytes;
  }

  File& file_;
  const FileHeader header_;
  const uint64_t limit_;
  uint64_t offset_ = kHeaderSize;
  uint64_t requested_ = kHeaderSize;
  absl::Cord block_;
  InOrderTasks<absl::StatusOr<absl::Cord>> reads_;
};

// Yields batches of frames, up to the first frame that is not intact.
class FrameChecker {
 public:
  FrameChecker(File& file, const FileHeader& header, uint64_t limit)
      : first_position_(header.first_position), scanner_(file, header, limit) {}

  // Empty at the end.
  absl::StatusOr<std::vector<Frame>> Next() {
    while (!scanned_all_ && !checks_.full()) GPUDICT_RETURN_IF_ERROR(ScanBatch());
    if (broken_ || checks_.empty()) return std::vector<Frame>();
    Batch batch = checks_.Next();
    broken_ = batch.broken;
    return std::move(batch.frames);
  }

 private:
  struct Batch {
    std::vector<Frame> frames;
    bool broken;
  };

  absl::Status ScanBatch() {
    std::vector<Frame> frames;
    uint64_t bytes = 0;
    while (!scanned_all_ && bytes < kTaskBytes) {
      GPUDICT_ASSIGN_OR_RETURN(std::optional<Frame> frame, scanner_.Next());
      scanned_all_ = !frame;
      if (frame) bytes += FramedSize(frames.emplace_back(*std::move(frame)).payload.size());
    }
    checks_.Add(bytes, [first_position = first_position_, frames = std::move(frames)]() mutable {
      const auto bad = std::ranges::find_if(frames, [&](const Frame& frame) {
        return frame.header.checksum != frame.Checksum(first_position);
      });
      const bool broken = bad != frames.end();
      frames.erase(bad, frames.end());
      return Batch{std::move(frames), broken};
    });
    return absl::OkStatus();
  }

  const uint64_t first_position_;
  FrameScanner scanner_;
  bool scanned_all_ = false;
  bool broken_ = false;
  InOrderTasks<Batch> checks_;
};

}  // namespace

absl::StatusOr<uint64_t> ReadRecords(File& file, std::string_view path, const FileHeader& header,
                                     absl::FunctionRef<absl::Status(absl::Cord)> visit) {
  uint64_t limit = header.synced_size;
  if (header.kind == FileKind::kOpenSegment) {
    GPUDICT_ASSIGN_OR_RETURN(limit, file.Size());
  }
  FrameChecker checker(file, header, limit);
  uint64_t end = kHeaderSize;
  absl::Cord record;
  while (true) {
    GPUDICT_ASSIGN_OR_RETURN(std::vector<Frame> frames, checker.Next());
    if (frames.empty()) break;
    for (const Frame& frame : frames) {
      record.Append(frame.payload);
      if (!frame.header.ends_record()) continue;
      if (const absl::Status status = visit(std::exchange(record, {})); !status.ok()) {
        absl::Status located(status.code(), absl::StrCat("cannot replay the record at byte ", end,
                                                         " of ", path, ": ", status.message()));
        status.ForEachPayload([&](std::string_view name, const absl::Cord& value) {
          located.SetPayload(name, value);
        });
        return located;
      }
      end = frame.end();
    }
  }
  if (end < header.synced_size) {
    return Damaged(path, absl::StrCat("is damaged in the record at byte ", end));
  }
  return end;
}

absl::StatusOr<absl::Cord> ReadRange(File& file, uint64_t offset, uint64_t bytes) {
  auto buffer = std::make_unique_for_overwrite<char[]>(bytes);
  GPUDICT_RETURN_IF_ERROR(file.Read(offset, {buffer.get(), bytes}));
  const std::string_view contents(buffer.get(), bytes);
  return absl::MakeCordFromExternal(contents, [owner = std::move(buffer)] {});
}

}  // namespace gpudict::storage
