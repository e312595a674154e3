#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

#include <cerrno>
#include <climits>
#include <filesystem>
#include <system_error>

#include "absl/strings/str_cat.h"
#include "core/status.h"
#include "core/storage/file_system.h"

namespace gpudict::storage {
namespace {

absl::Status Failure(std::string_view action, std::string_view path, int error = errno) {
  const std::string message = absl::StrCat("cannot ", action, " ", path);
  const absl::Status status = absl::ErrnoToStatus(error, message);
  const bool full = error == ENOSPC || error == EDQUOT || error == EFBIG;
  return full ? Error(reason::kDiskFull, status.message()) : status;
}

class PosixFile final : public File {
 public:
  PosixFile(int descriptor, std::string path) : descriptor_(descriptor), path_(std::move(path)) {}
  PosixFile(const PosixFile&) = delete;
  PosixFile& operator=(const PosixFile&) = delete;
  ~PosixFile() override { close(descriptor_); }

  absl::StatusOr<uint64_t> Size() override {
    struct stat facts{};
    if (fstat(descriptor_, &facts) != 0) return Failure("measure", path_);
    return facts.st_size;
  }

  absl::Status Read(uint64_t offset, std::span<char> buffer) override {
    while (!buffer.empty()) {
      const ssize_t count =
          TEMP_FAILURE_RETRY(pread(descriptor_, buffer.data(), buffer.size(), offset));
      if (count < 0) return Failure("read", path_);
      if (count == 0) return absl::OutOfRangeError(absl::StrCat(path_, " ends at byte ", offset));
      buffer = buffer.subspan(count);
      offset += count;
    }
    return absl::OkStatus();
  }

  absl::Status Write(uint64_t offset, const absl::Cord& data) override {
    std::vector<iovec> pieces;
    for (absl::Cord rest = data; !rest.empty(); pieces.clear()) {
      for (const std::string_view chunk : rest.Chunks()) {
        pieces.push_back({const_cast<char*>(chunk.data()), chunk.size()});
        if (pieces.size() == IOV_MAX) break;
      }
      const ssize_t count =
          TEMP_FAILURE_RETRY(pwritev(descriptor_, pieces.data(), pieces.size(), offset));
      if (count < 0) return Failure("write", path_);
      rest.RemovePrefix(count);
      offset += count;
    }
    return absl::OkStatus();
  }

  absl::Status Allocate(uint64_t offset, uint64_t bytes) override {
    int error = EINTR;
    while (error == EINTR) error = posix_fallocate(descriptor_, offset, bytes);
    return error == 0 ? absl::OkStatus() : Failure("grow", path_, error);
  }

  absl::Status Truncate(uint64_t size) override {
    return Check(TEMP_FAILURE_RETRY(ftruncate(descriptor_, size)), "truncate");
  }

  // Without a WAIT flag this leaves write errors for Sync to report.
  void StartSync(uint64_t offset, uint64_t bytes) override {
    sync_file_range(descriptor_, offset, bytes, SYNC_FILE_RANGE_WRITE);
  }

  absl::Status Sync() override { return Check(fdatasync(descriptor_), "sync"); }

  absl::Status SyncWithMetadata() { return Check(fsync(descriptor_), "sync"); }

  absl::StatusOr<bool> TryLock() override {
    if (flock(descriptor_, LOCK_EX | LOCK_NB) == 0) return true;
    if (errno == EWOULDBLOCK) return false;
    return Failure("lock", path_);
  }

 private:
  absl::Status Check(long result, std::string_view action) const {
    return result == 0 ? absl::OkStatus() : Failure(action, path_);
  }

  const int descriptor_;
  const std::string path_;
};

absl::StatusOr<std::unique_ptr<PosixFile>> OpenWithFlags(const std::string& path, int flags) {
  const int descriptor = TEMP_FAILURE_RETRY(open(path.c_str(), flags | O_CLOEXEC, 0600));
  if (descriptor < 0) return Failure("open", path);
  return std::make_unique<PosixFile>(descriptor, path);
}

class Posix final : public FileSystem {
 public:
  absl::Status CreateDirectory(const std::string& path) override {
    std::filesystem::path made;
    for (const std::filesystem::path& part : std::filesystem::path(path)) {
      made /= part;
      if (access(made.c_str(), F_OK) == 0) continue;
      if (mkdir(made.c_str(), 0700) != 0 && errno != EEXIST) {
        return Failure("create the directory", made.native());
      }
      GPUDICT_RETURN_IF_ERROR(SyncDirectory(made / ".."));
    }
    return absl::OkStatus();
  }

  absl::StatusOr<std::vector<std::string>> List(const std::string& directory) override {
    std::vector<std::string> names;
    std::error_code error;
    for (std::filesystem::directory_iterator entry(directory, error), end; !error && entry != end;
         entry.increment(error)) {
      names.push_back(entry->path().filename());
    }
    if (error) return Failure("list", directory, error.value());
    return names;
  }

  absl::Status SyncDirectory(const std::string& directory) override {
    GPUDICT_ASSIGN_OR_RETURN(const auto file, OpenWithFlags(directory, O_RDONLY | O_DIRECTORY));
    return file->SyncWithMetadata();
  }

  absl::StatusOr<std::unique_ptr<File>> Open(const std::string& path, IfAbsent if_absent) override {
    return OpenWithFlags(path, O_RDWR | (if_absent == IfAbsent::kCreate ? O_CREAT : 0));
  }

  absl::Status Rename(const std::string& from, const std::string& to) override {
    return rename(from.c_str(), to.c_str()) == 0 ? absl::OkStatus() : Failure("rename", from);
  }

  absl::Status Remove(const std::string& path) override {
    return unlink(path.c_str()) == 0 ? absl::OkStatus() : Failure("remove", path);
  }
};

}  // namespace

FileSystem& PosixFileSystem() {
  static Posix file_system;
  return file_system;
}

}  // namespace gpudict::storage
