// The file operations that storage needs, so that tests can put a faulty disk in their place.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/cord.h"

namespace gpudict::storage {

// Thread-safe. Errors name the file; a lack of space has reason::kDiskFull.
//
// A power cut may keep or drop each 512-byte sector written since the last Sync, in any mix.
class File {
 public:
  virtual ~File() = default;

  virtual absl::StatusOr<uint64_t> Size() = 0;
  // Fills all of `buffer`, or fails.
  virtual absl::Status Read(uint64_t offset, std::span<char> buffer) = 0;
  virtual absl::Status Write(uint64_t offset, const absl::Cord& data) = 0;
  // Secures disk space for a range, growing the file with zeros. May grow it even on failure.
  virtual absl::Status Allocate(uint64_t offset, uint64_t bytes) = 0;
  virtual absl::Status Truncate(uint64_t size) = 0;
  // A hint to start moving a written range to the disk, so that Sync has less to wait for.
  virtual void StartSync(uint64_t offset, uint64_t bytes) = 0;
  // After a failure, reads may go on showing data that no later Sync will put on the disk.
  virtual absl::Status Sync() = 0;
  // False if another open file holds the lock. Closing releases it.
  virtual absl::StatusOr<bool> TryLock() = 0;
};

// Thread-safe. A power cut may undo each change to a directory since its last SyncDirectory.
class FileSystem {
 public:
  enum class IfAbsent { kFail, kCreate };

  virtual ~FileSystem() = default;

  // Durably, with any missing parents, for the owner alone. It may exist already.
  virtual absl::Status CreateDirectory(const std::string& path) = 0;
  // Names without the directory, in any order.
  virtual absl::StatusOr<std::vector<std::string>> List(const std::string& directory) = 0;
  virtual absl::Status SyncDirectory(const std::string& directory) = 0;

  // For reading and writing. A new file is for the owner alone.
  virtual absl::StatusOr<std::unique_ptr<File>> Open(const std::string& path,
                                                     IfAbsent if_absent) = 0;
  // Atomic; replaces `to`.
  virtual absl::Status Rename(const std::string& from, const std::string& to) = 0;
  virtual absl::Status Remove(const std::string& path) = 0;
};

// The operating system's.
FileSystem& PosixFileSystem();

}  // namespace gpudict::storage
