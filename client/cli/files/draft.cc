#include "client/cli/files/draft.h"

#include <fcntl.h>
#include <unistd.h>

#include <random>
#include <set>

#include "absl/strings/str_format.h"
#include "client/cli/shell/errors.h"

namespace gpudict::cli {
namespace {

namespace fs = std::filesystem;

// Follows links, so that the file is replaced and not a link to it.
fs::path Resolved(const fs::path& path) {
  const fs::path resolved = fs::weakly_canonical(fs::absolute(path));
  return resolved.has_filename() ? resolved : resolved.parent_path();
}

fs::path Inside(const fs::path& root, const fs::path& relative) {
  return relative.empty() ? root : root / relative;
}

absl::Status Sync(const fs::path& path) {
  const int descriptor = open(path.c_str(), O_RDONLY);
  // Some file systems cannot sync a folder, and say EINVAL.
  const int error = descriptor < 0 || fsync(descriptor) != 0 ? errno : 0;
  if (descriptor >= 0) close(descriptor);
  return error == 0 || error == EINVAL ? absl::OkStatus() : FileError("", error);
}

absl::Status Check(const std::error_code& error) {
  return error ? FileError("", error.value()) : absl::OkStatus();
}

absl::Status Move(const fs::path& from, const fs::path& to) {
  std::error_code error;
  fs::create_directories(to.parent_path(), error);
  // A private file stays private.
  if (fs::is_regular_file(to, error)) fs::permissions(from, fs::status(to).permissions(), error);
  fs::rename(from, to, error);
  GPUDICT_RETURN_IF_ERROR(Check(error));
  return Sync(to.parent_path());
}

}  // namespace

Draft::Draft(const fs::path& destination)
    : destination_(Resolved(destination)),
      into_existing_folder_(fs::is_directory(destination_)),
      // A rename cannot cross file systems, and a folder that exists may be the root of one.
      hidden_((into_existing_folder_ ? destination_ : destination_.parent_path()) /
              absl::StrFormat(".gpudict-%d-%08x.tmp", getpid(), std::random_device()())),
      on_interrupt_([this] { Remove(); }) {}

Draft::~Draft() { Remove(); }

absl::StatusOr<fs::path> Draft::Add(const fs::path& relative) {
  files_.push_back(relative);
  fs::path path = Inside(hidden_, relative);
  std::error_code error;
  fs::create_directories(path.parent_path(), error);
  GPUDICT_RETURN_IF_ERROR(Check(error));
  return path;
}

absl::Status Draft::Publish() {
  std::set<fs::path> written;
  for (const fs::path& file : files_) {
    for (fs::path path = Inside(hidden_, file); path != hidden_.parent_path();
         path = path.parent_path()) {
      written.insert(path);
    }
  }
  for (const fs::path& path : written) GPUDICT_RETURN_IF_ERROR(Sync(path));
  if (!into_existing_folder_) return Move(hidden_, destination_);
  for (const fs::path& file : files_) {
    GPUDICT_RETURN_IF_ERROR(Move(hidden_ / file, destination_ / file));
  }
  return absl::OkStatus();
}

void Draft::Remove() const {
  std::error_code ignored;
  fs::remove_all(hidden_, ignored);
}

}  // namespace gpudict::cli
