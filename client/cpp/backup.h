// Copies dictionaries between a live server and one file. docs/backup.md has the format.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "client/cpp/client.h"

namespace gpudict::client {

struct BackupOptions {
  // Empty means every dictionary.
  std::vector<std::string> names;
  // Called with the entries of each piece, once it is copied.
  std::function<void(uint64_t entries)> on_progress;
};

struct RestoreOptions {
  // Empty means every dictionary in the file.
  std::vector<std::string> names;
  // Replaces dictionaries that have the same names. Without this, any clash is refused.
  bool replace = false;
  std::function<void(uint64_t entries)> on_progress;
};

// Each function gives the dictionaries that it handled, as they were when backed up.

// Each dictionary is copied at one point in time. `path` appears, or is replaced, only when the
// file is complete and on disk.
absl::StatusOr<std::vector<Info>> Backup(const Client& client, const std::filesystem::path& path,
                                         const BackupOptions& options = {});
// Publishes nothing until the whole file is verified and loaded.
absl::StatusOr<std::vector<Info>> Restore(const Client& client, const std::filesystem::path& path,
                                          const RestoreOptions& options = {});
// Reads and checks the whole file, with no server. Damage gives DATA_LOSS.
absl::StatusOr<std::vector<Info>> VerifyBackup(const std::filesystem::path& path);

}  // namespace gpudict::client
