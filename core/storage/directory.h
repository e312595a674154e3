// The names of a data directory's files, and the steps that make one appear or go.
#pragma once

#include <cstdint>
#include <memory>
#include <set>
#include <string>

#include "absl/status/statusor.h"
#include "core/storage/file_system.h"
#include "core/storage/format.h"

namespace gpudict::storage {

// Files are known by their first position. Thread-safe, and cheap to copy.
class Directory {
 public:
  struct Listing {
    std::set<uint64_t> segments;
    std::set<uint64_t> snapshots;
  };

  Directory(FileSystem& file_system, std::string path);

  const std::string& path() const { return path_; }
  std::string SegmentPath(uint64_t first_position) const;
  std::string SnapshotPath(uint64_t first_position) const;

  // Creates the directory if need be. It stays locked while the returned file is open.
  absl::StatusOr<std::unique_ptr<File>> Lock() const;
  absl::StatusOr<Listing> List() const;
  absl::StatusOr<std::unique_ptr<File>> Open(const std::string& path) const;

  // A file is written under a name that recovery ignores, and gets `path` only once it is whole.
  absl::StatusOr<std::unique_ptr<File>> CreatePartial(const std::string& path) const;
  absl::Status Publish(File& partial, const std::string& path, const FileHeader& header) const;
  void DiscardPartial(const std::string& path) const;

  absl::Status Sync() const;
  // Removes the segments and snapshots that start before `first_position`.
  absl::Status RemoveBefore(uint64_t first_position) const;
  absl::Status RemovePartials() const;

 private:
  FileSystem* file_system_;
  std::string path_;
};

}  // namespace gpudict::storage
