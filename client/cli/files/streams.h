// Files and pipes as Arrow streams, compressed or not.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "client/cli/files/inputs.h"
#include "client/cli/types/arrays.h"

namespace gpudict::cli {

struct InputBytes {
  // Decompresses by the file's first bytes, or else by its name.
  static absl::StatusOr<InputBytes> Open(const InputFile& file);

  // Copies what is left of the stream to a nameless file in TMPDIR. Gives a path that opens that
  // file for as long as the pointer is held.
  absl::StatusOr<std::shared_ptr<const std::string>> Save() const;
  // The bytes taken from the file so far, before any decompression.
  int64_t Consumed() const;

  std::shared_ptr<arrow::io::InputStream> stream;
  std::shared_ptr<arrow::io::InputStream> raw;
  // The first kMagicBytes of `stream`, which are still to be read from it.
  std::string head;
  bool is_compressed = false;
};

// `path` may be kStandardStream. `codec` is empty for none.
absl::StatusOr<std::shared_ptr<arrow::io::OutputStream>> OpenOutput(const std::string& path,
                                                                    std::string_view codec);
absl::Status WriteTo(arrow::io::OutputStream& stream, std::string_view bytes);
absl::Status Close(arrow::io::OutputStream& stream);
absl::StatusOr<arrow::Compression::type> CodecNamed(std::string_view name);

}  // namespace gpudict::cli
