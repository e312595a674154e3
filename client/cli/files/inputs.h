// The files that a command line names.
#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"

namespace gpudict::cli {

inline constexpr std::string_view kStandardStream = "-";

struct InputFile {
  // As messages name it.
  std::string Label() const { return path == kStandardStream ? "standard input" : path.string(); }

  std::filesystem::path path;
  // Its place in a mirrored folder.
  std::filesystem::path relative;
  // Absent for a pipe.
  std::optional<uint64_t> size;
  // Where the bytes of a pipe were saved, if they were.
  std::shared_ptr<const std::string> copy;
};

struct Inputs {
  // A folder stands for its data files.
  static absl::StatusOr<Inputs> List(const std::vector<std::string>& arguments);

  std::vector<InputFile> files;
  std::vector<std::filesystem::path> folders;
};

// The files under `folder`, by path. Names that begin with _ or . are markers and scratch.
absl::StatusOr<std::vector<std::filesystem::path>> DataFilesIn(const std::filesystem::path& folder);

}  // namespace gpudict::cli
