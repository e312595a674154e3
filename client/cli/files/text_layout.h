// Works out from its beginning how a text file is laid out.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "client/cli/files/reader.h"
#include "client/cli/files/text_rows.h"

namespace gpudict::cli {

struct TextLayout {
  Dialect dialect;
  std::vector<std::string> names;
  bool has_header = true;
  // See Origin.
  bool is_blank = false;
  // The lines above the first row of data.
  int64_t lines_above = 0;
  // What was decided that the user may not expect.
  std::vector<std::string> notes;
};

// `head` is the first lines of the file. What they leave ambiguous is an error that begins with
// the line's number and names the flag that settles it.
absl::StatusOr<TextLayout> FindLayout(std::string_view head, Format format,
                                      const ReadOptions& options);

}  // namespace gpudict::cli
