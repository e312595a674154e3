// Changes the Arrow type of a column, where no value changes.
#pragma once

#include <vector>

#include "client/cli/types/arrays.h"

namespace gpudict::cli {

struct Conversion {
  // Strings are cells of a text file or words of a command line, which have no type of their own.
  bool from_text = false;
  bool decimal_comma = false;
  // --cast: values may be rounded, and strings read as numbers or the reverse.
  bool cast = false;
};

// Refuses with TYPE_MISMATCH, naming the first row that would change.
absl::StatusOr<ArrayPtr> Convert(const ArrayPtr& array, const TypePtr& type,
                                 const Conversion& conversion = {});

// The columns in `array` that stand for the fields of `struct_type`, in that order: by name if
// the names are the same, otherwise by position.
absl::StatusOr<std::vector<ArrayPtr>> PartsOf(const ArrayPtr& array, const TypePtr& struct_type);

}  // namespace gpudict::cli
