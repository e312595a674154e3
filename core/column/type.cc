#include "core/column/type.h"

#include <array>

#include "absl/strings/str_cat.h"

namespace gpudict {

std::string Type::Name() const {
  static constexpr std::array kNames = {"int8",    "int16",  "int32",  "int64",   "uint8",
                                        "uint16",  "uint32", "uint64", "float16", "float32",
                                        "float64", "string", "binary", "id128"};
  const char* name = kNames.at(static_cast<size_t>(element) - 1);
  return dimension == 0 ? name : absl::StrCat(name, "[", dimension, "]");
}

}  // namespace gpudict
