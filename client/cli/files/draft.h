// Output that has a hidden name until it is complete.
#pragma once

#include <filesystem>
#include <vector>

#include "absl/status/statusor.h"
#include "client/cli/shell/interrupt.h"

namespace gpudict::cli {

// Removed, unless it was published, when it is destroyed or the program is interrupted.
class Draft {
 public:
  // `destination` is a file, or a folder, that may already exist.
  explicit Draft(const std::filesystem::path& destination);
  ~Draft();

  // Makes the folders for a file at `relative`, which is empty if the destination is a file.
  // Gives the path to write.
  absl::StatusOr<std::filesystem::path> Add(const std::filesystem::path& relative);
  // Syncs every file, then gives it its real name. A new folder appears in one step.
  absl::Status Publish();

 private:
  void Remove() const;

  const std::filesystem::path destination_;
  const bool into_existing_folder_;
  const std::filesystem::path hidden_;
  std::vector<std::filesystem::path> files_;
  OnInterrupt on_interrupt_;
};

}  // namespace gpudict::cli
