// Writes one file, a batch at a time.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "client/cli/files/batch.h"

namespace gpudict::cli {

class Writer {
 public:
  virtual ~Writer() = default;
  // Every batch has the same types. Metadata is taken from the first.
  virtual absl::Status Write(const Batch& batch) = 0;
  // Leaves the stream open.
  virtual absl::Status Close() = 0;
};

using WriterOr = absl::StatusOr<std::unique_ptr<Writer>>;
using OutputStreamPtr = std::shared_ptr<arrow::io::OutputStream>;

WriterOr WriteParquet(const OutputStreamPtr& stream, const Batch& first,
                      arrow::Compression::type codec);
WriterOr WriteOrc(const OutputStreamPtr& stream, arrow::Compression::type codec);
WriterOr WriteArrow(const OutputStreamPtr& stream, const Batch& first, Format format,
                    arrow::Compression::type codec);

// Text has no state to keep, so its batches are turned into bytes side by side.
struct TextStyle {
  Format format = Format::kCsv;
  bool for_terminal = false;
};

// Empty for lines, and for rows that came from a file with no header.
absl::StatusOr<std::string> TextHeader(const Batch& batch, TextStyle style);
absl::StatusOr<std::string> TextRows(const Batch& batch, TextStyle style);

}  // namespace gpudict::cli
