// The bytes of log segments and snapshots: a header, then frames that carry the records.
#pragma once

#include <bit>
#include <cstdint>
#include <string_view>

#include "absl/status/statusor.h"
#include "absl/strings/cord.h"
#include "core/storage/file_system.h"

namespace gpudict::storage {

static_assert(std::endian::native == std::endian::little, "Structs are stored as they are");

inline constexpr uint32_t kFormatVersion = 1;

enum class FileKind : uint32_t {
  kOpenSegment = 1,
  // Complete, and its successor exists.
  kSealedSegment = 2,
  kSnapshot = 3,
};

// Lies within one sector, so that a power cut leaves a rewritten header either old or new.
struct FileHeader {
  FileKind kind;
  // Random, and the same in all files of a directory.
  uint64_t store_id;
  // Of a segment's first record; in a snapshot, of the first record that it does not replace.
  uint64_t first_position;
  // Bytes known to have reached the disk. A fault before this is damage, after it a torn write.
  uint64_t synced_size;
  // Marks the frames written since the file was last opened. Frames that an earlier run left
  // beyond a torn one have another, so they cannot come back to life.
  uint64_t nonce;
};

inline constexpr uint64_t kHeaderSize = 52;

// Random and never 0, which is what unwritten space reads as.
uint64_t NewId();

absl::Status WriteHeader(File& file, const FileHeader& header);
// Also checks that the file is as long as its header says.
absl::StatusOr<FileHeader> ReadHeader(File& file, std::string_view path);

// Large records are cut into frames, so that several threads can work on one.
inline constexpr uint64_t kMaxFramePayload = uint64_t{1} << 20;

struct FrameHeader {
  static constexpr uint32_t kContinues = uint32_t{1} << 31;

  uint32_t payload_size() const { return size_and_flag & ~kContinues; }
  bool ends_record() const { return (size_and_flag & kContinues) == 0; }

  uint32_t checksum;
  uint32_t size_and_flag;
  uint64_t nonce;
};

struct Frame {
  uint64_t end() const { return offset + sizeof(FrameHeader) + payload.size(); }
  // Covers the frame's place too, so that a block written to the wrong one is noticed.
  uint32_t Checksum(uint64_t first_position) const;

  uint64_t offset;
  FrameHeader header;
  absl::Cord payload;
};

// What a record takes up in a file.
constexpr uint64_t FramedSize(uint64_t record_size) {
  const uint64_t frames = record_size == 0 ? 1 : (record_size - 1) / kMaxFramePayload + 1;
  return record_size + frames * sizeof(FrameHeader);
}

template <typename T>
std::string_view BytesOf(const T& value) {
  return {reinterpret_cast<const char*>(&value), sizeof(T)};
}

// The error for a file that recovery cannot trust. `fault` completes a sentence about it.
absl::Status Damaged(std::string_view path, std::string_view fault);

}  // namespace gpudict::storage
