#include "core/storage/directory.h"

#include <optional>
#include <utility>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/strip.h"
#include "common/status_macros.h"

namespace gpudict::storage {
namespace {

constexpr std::string_view kSegmentPrefix = "log-";
constexpr std::string_view kSnapshotPrefix = "snapshot-";
constexpr std::string_view kPartialSuffix = ".partial";

std::string Name(std::string_view prefix, uint64_t first_position) {
  return absl::StrFormat("%s%020d", prefix, first_position);
}

std::optional<uint64_t> FirstPosition(std::string_view name, std::string_view prefix) {
  uint64_t position = 0;
  if (!absl::SimpleAtoi(absl::StripPrefix(name, prefix), &position)) return std::nullopt;
  return name == Name(prefix, position) ? std::optional(position) : std::nullopt;
}

std::string PartialPath(const std::string& path) { return absl::StrCat(path, kPartialSuffix); }

}  // namespace

Directory::Directory(FileSystem& file_system, std::string path)
    : file_system_(&file_system), path_(std::move(path)) {}

std::string Directory::SegmentPath(uint64_t first_position) const {
  return absl::StrCat(path_, "/", Name(kSegmentPrefix, first_position));
}

std::string Directory::SnapshotPath(uint64_t first_position) const {
  return absl::StrCat(path_, "/", Name(kSnapshotPrefix, first_position));
}

absl::StatusOr<std::unique_ptr<File>> Directory::Lock() const {
  if (path_.empty()) return absl::InvalidArgumentError("the data directory's path is empty");
  GPUDICT_RETURN_IF_ERROR(file_system_->CreateDirectory(path_));
  GPUDICT_ASSIGN_OR_RETURN(std::unique_ptr<File> file,
                           file_system_->Open(path_ + "/lock", FileSystem::IfAbsent::kCreate));
  GPUDICT_ASSIGN_OR_RETURN(const bool locked, file->TryLock());
  if (!locked) {
    return absl::FailedPreconditionError(
        absl::StrCat("the data directory ", path_,
                     " is in use by another gpudict server; stop it or choose another directory"));
  }
  return file;
}

absl::StatusOr<Directory::Listing> Directory::List() const {
  GPUDICT_ASSIGN_OR_RETURN(const std::vector<std::string> names, file_system_->List(path_));
  Listing listing;
  for (const std::string& name : names) {
    if (const auto first = FirstPosition(name, kSegmentPrefix)) listing.segments.insert(*first);
    if (const auto first = FirstPosition(name, kSnapshotPrefix)) listing.snapshots.insert(*first);
  }
  return listing;
}

absl::StatusOr<std::unique_ptr<File>> Directory::Open(const std::string& path) const {
  return file_system_->Open(path, FileSystem::IfAbsent::kFail);
}

absl::StatusOr<std::unique_ptr<File>> Directory::CreatePartial(const std::string& path) const {
  return file_system_->Open(PartialPath(path), FileSystem::IfAbsent::kCreate);
}

absl::Status Directory::Publish(File& partial, const std::string& path,
                                const FileHeader& header) const {
  GPUDICT_RETURN_IF_ERROR(WriteHeader(partial, header));
  GPUDICT_RETURN_IF_ERROR(partial.Sync());
  GPUDICT_RETURN_IF_ERROR(file_system_->Rename(PartialPath(path), path));
  return Sync();
}

void Directory::DiscardPartial(const std::string& path) const {
  // The next start removes whatever is left.
  file_system_->Remove(PartialPath(path)).IgnoreError();
}

absl::Status Directory::Sync() const { return file_system_->SyncDirectory(path_); }

absl::Status Directory::RemoveBefore(uint64_t first_position) const {
  GPUDICT_ASSIGN_OR_RETURN(const Listing listing, List());
  absl::Status status;
  for (const uint64_t first : listing.segments) {
    if (first < first_position) status.Update(file_system_->Remove(SegmentPath(first)));
  }
  for (const uint64_t first : listing.snapshots) {
    if (first < first_position) status.Update(file_system_->Remove(SnapshotPath(first)));
  }
  return status;
}

absl::Status Directory::RemovePartials() const {
  GPUDICT_ASSIGN_OR_RETURN(const std::vector<std::string> names, file_system_->List(path_));
  for (const std::string& name : names) {
    std::string_view stem = name;
    if (absl::ConsumeSuffix(&stem, kPartialSuffix) &&
        (FirstPosition(stem, kSegmentPrefix) || FirstPosition(stem, kSnapshotPrefix))) {
      GPUDICT_RETURN_IF_ERROR(file_system_->Remove(absl::StrCat(path_, "/", name)));
    }
  }
  return absl::OkStatus();
}

}  // namespace gpudict::storage
