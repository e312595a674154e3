// Runs a job over batches so that reading, converting, calling and writing overlap.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "client/cli/files/output.h"
#include "client/cli/files/scan.h"
#include "client/cli/jobs/request.h"

namespace gpudict::cli {

// One batch, and what the steps of a job hand to each other.
struct Work {
  Batch batch;
  std::vector<Request> requests;
  std::vector<client::Column> replies;
};

// Each step is optional, and runs for several batches at once. An error may name a row of the
// batch.
struct Job {
  using Step = std::function<absl::Status(Work&)>;

  // Shown beside the progress bar, such as "Encoding".
  std::string activity;
  Step prepare;
  Step call;
  // Leaves in `batch` the rows to write.
  Step finish;
  // The calls change a dictionary, so they are made one by one, and none follows a failure.
  bool calls_in_order = false;
  // A guess at the bytes of reply for each row, where replies can be far larger than requests.
  uint64_t reply_row_bytes = 0;
};

using Source = std::function<absl::StatusOr<std::optional<Batch>>()>;

// Gives the number of rows, or the error of the earliest batch that has one. `output` may be null.
absl::StatusOr<uint64_t> Run(const Source& source, const Job& job, Output* output,
                             Console& console);
absl::StatusOr<uint64_t> Run(Scan& scan, const Job& job, Output* output, Console& console);

}  // namespace gpudict::cli
