#include "server/wire/types.h"

#include "absl/strings/str_cat.h"
#include "utf8_validity.h"

namespace gpudict::server {

absl::StatusOr<Type> ReadType(int element, uint32_t dimension, Role role, Reason reason) {
  if (element < static_cast<int>(Element::kInt8) || element > static_cast<int>(Element::kId128)) {
    return Error(reason, absl::StrCat("the ", role.name, " need an element type, such as int64; ",
                                      element, " is not one"));
  }
  const Type type{static_cast<Element>(element), dimension};
  const auto refuse = [&](std::string_view why) {
    return Error(reason, absl::StrCat(role.name, " cannot be ", type.Name(), ": ", why));
  };
  if (role.is_key && dimension != 0) return refuse("only values can be vectors");
  if (role.is_key && type.element == Element::kFloat16) return refuse("use float32");
  if (dimension != 0 && !type.is_number()) return refuse("vectors hold numbers");
  if (uint64_t{dimension} * type.element_width() > kMaxValueBytes) {
    return refuse("a value has at most 1 MiB");
  }
  return type;
}

absl::Status CheckBytes(std::string_view bytes, uint64_t row, Type type, Role role) {
  if (bytes.size() > role.max_row_bytes()) {
    return RowError(reason::kRowTooLarge, row,
                    absl::StrCat(role.name, " have at most ", role.max_row_bytes(),
                                 " bytes, and this has ", bytes.size(), "; shorten or hash it"));
  }
  if (!type.is_variable() && bytes.size() != type.width()) {
    return RowError(reason::kTypeMismatch, row,
                    absl::StrCat("an id128 has 16 bytes, and this has ", bytes.size()));
  }
  if (type.element == Element::kString && !utf8_range::IsStructurallyValid(bytes)) {
    return RowError(reason::kMalformedColumn, row,
                    absl::StrCat("the ", role.name,
                                 " are strings, and this is not UTF-8; convert it, or use binary"));
  }
  return absl::OkStatus();
}

}  // namespace gpudict::server
