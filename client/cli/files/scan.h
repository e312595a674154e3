// One pass over a job's files, in order.
#pragma once

#include <memory>
#include <optional>

#include "client/cli/files/reader.h"
#include "client/cli/files/streams.h"

namespace gpudict::cli {

class Scan {
 public:
  // Reads as far as the first rows.
  static absl::StatusOr<Scan> Open(const Inputs& inputs, const ReadOptions& options,
                                   Console& console);

  // The first batch that has rows, or else the first. Valid until Next is called.
  const Batch& sample() const;
  // nullopt at the end. Every file gives at least one batch. A blank one has the sample's columns.
  absl::StatusOr<std::optional<Batch>> Next();

 private:
  Scan(const Inputs& inputs, ReadOptions options, Console& console);
  absl::Status OpenNextFile();
  absl::StatusOr<std::optional<Batch>> Read();

  std::vector<InputFile> files_;
  ReadOptions options_;
  Console* console_;
  std::vector<Batch> read_ahead_;
  // The sample without its rows, if it is text and had some.
  std::optional<Batch> blank_;
  size_t next_file_ = 0;
  InputBytes bytes_;
  std::shared_ptr<const std::string> seekable_copy_;
  std::unique_ptr<Reader> reader_;
  bool is_text_ = false;
  // Absent if any file is a pipe.
  std::optional<uint64_t> total_bytes_ = 0;
  uint64_t finished_bytes_ = 0;
};

// Saves the pipes among `inputs` in TMPDIR, for a job that makes more than one pass.
absl::Status MakeRereadable(Inputs& inputs);

}  // namespace gpudict::cli
