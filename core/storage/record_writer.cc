#include "core/storage/record_writer.h"

#include <utility>

#include "common/status_macros.h"

namespace gpudict::storage {
namespace {

// Below this, asking for early write-back costs more than it saves.
constexpr uint64_t kEarlySyncBytes = uint64_t{256} << 10;

absl::Status WriteFrames(File& file, uint64_t first_position, std::vector<Frame> frames) {
  absl::Cord bytes;
  for (Frame& frame : frames) {
    frame.header.checksum = frame.Checksum(first_position);
    bytes.Append(BytesOf(frame.header));
    bytes.Append(std::move(frame.payload));
  }
  GPUDICT_RETURN_IF_ERROR(file.Write(frames.front().offset, bytes));
  if (bytes.size() >= kEarlySyncBytes) file.StartSync(frames.front().offset, bytes.size());
  return absl::OkStatus();
}

}  // namespace

RecordWriter::RecordWriter(File& file, const FileHeader& header)
    : file_(file),
      first_position_(header.first_position),
      nonce_(header.nonce),
      end_(header.synced_size) {}

absl::Status RecordWriter::Add(const absl::Cord& record) {
  uint64_t framed = 0;
  do {
    absl::Cord payload = record.Subcord(framed, kMaxFramePayload);
    framed += payload.size();
    const uint32_t flag = framed < record.size() ? FrameHeader::kContinues : 0;
    const FrameHeader header{.size_and_flag = static_cast<uint32_t>(payload.size()) | flag,
                             .nonce = nonce_};
    end_ = pending_.emplace_back(end_, header, std::move(payload)).end();
    if (end_ - pending_.front().offset >= kTaskBytes) GPUDICT_RETURN_IF_ERROR(Dispatch());
  } while (framed < record.size());
  return absl::OkStatus();
}

absl::Status RecordWriter::Flush() {
  absl::Status status;
  if (!pending_.empty()) status = WriteFrames(file_, first_position_, std::exchange(pending_, {}));
  while (!writes_.empty()) status.Update(writes_.Next());
  return status;
}

absl::Status RecordWriter::Dispatch() {
  if (writes_.full()) GPUDICT_RETURN_IF_ERROR(writes_.Next());
  writes_.Add(kTaskBytes, [this, frames = std::exchange(pending_, {})]() mutable {
    return WriteFrames(file_, first_position_, std::move(frames));
  });
  return absl::OkStatus();
}

}  // namespace gpudict::storage
