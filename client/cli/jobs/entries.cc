#include "client/cli/jobs/entries.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "utf8_validity.h"

namespace gpudict::cli {
namespace {

using client::Column;
using client::ErrorReason;

constexpr size_t kMaxKeyBytes = 64 << 10;
constexpr size_t kMaxValueBytes = 1 << 20;

absl::Status Refuse(const Request& request, uint64_t row, ErrorReason reason,
                    std::string_view message) {
  return request.Blame(client::MakeError(absl::StatusCode::kInvalidArgument, reason, message, row));
}

absl::Status CheckStrings(const Request& request, size_t max_bytes) {
  const Column& column = request.column();
  if (!client::IsVariableWidth(column.element())) return absl::OkStatus();
  const bool may_be_invalid = column.element() == Element::kString &&
                              !std::ranges::all_of(column.bytes(), absl::ascii_isascii);
  const int64_t* offsets = column.layout().offsets;
  for (uint64_t row = 0; row < column.rows(); ++row) {
    if (column.is_null(row)) continue;
    if (const size_t bytes = offsets[row + 1] - offsets[row]; bytes > max_bytes) {
      return Refuse(request, row, ErrorReason::kRowTooLarge,
                    absl::StrCat("it is ", bytes, " bytes long, and the limit is ", max_bytes));
    }
    if (may_be_invalid && !utf8_range::IsStructurallyValid(column.bytes(row))) {
      return Refuse(request, row, ErrorReason::kMalformedColumn,
                    "it is not UTF-8; use a dictionary of binary");
    }
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<std::vector<Request>> EntriesOf(const Batch& batch, const Selection& key,
                                               const Selection& value, const client::Spec& spec,
                                               bool cast) {
  std::vector<Request> requests(value.empty() ? 1 : 2);
  GPUDICT_ASSIGN_OR_RETURN(requests[0], Request::Of(batch, {key}, spec.key, cast));
  GPUDICT_RETURN_IF_ERROR(CheckStrings(requests[0], kMaxKeyBytes));
  if (value.empty()) return requests;
  GPUDICT_ASSIGN_OR_RETURN(requests[1], Request::Of(batch, {value}, *spec.value, cast));
  GPUDICT_RETURN_IF_ERROR(CheckStrings(requests[1], kMaxValueBytes));
  if (requests[0].nesting(0).has_lists()) {
    return TypeMismatch("lists of keys can fill a set or be counted, but take no values");
  }
  if (requests[1].nesting(0).has_lists()) {
    return TypeMismatch(absl::StrCat("column ", Quoted(value[0]), " holds lists where ",
                                     NameOf(*spec.value), " is needed"));
  }
  return requests;
}

absl::Status RefuseNulls(const Request& request, std::string_view remedy) {
  const Column& column = request.column();
  if (column.CountNulls() == 0) return absl::OkStatus();
  uint64_t row = 0;
  while (!column.is_null(row)) ++row;
  return Refuse(request, row, ErrorReason::kNullNotAllowed,
                absl::StrCat("a null or empty cell cannot be stored", remedy));
}

std::vector<std::string> StoreModes() { return {"upsert", "insert", "sum", "min", "max", "count"}; }

absl::StatusOr<uint64_t> Store(const client::Dictionary& dictionary, std::string_view mode,
                               const Column& keys, const Column& values) {
  using enum client::Reduction;
  if (mode == "upsert") return dictionary.Upsert(keys, values);
  if (mode == "insert") return dictionary.Insert(keys, values);
  if (mode == "count") {
    return dictionary.Accumulate(keys, Column::Of(std::vector<int64_t>(keys.rows(), 1)));
  }
  return dictionary.Accumulate(keys, values, mode == "sum" ? kSum : mode == "min" ? kMin : kMax);
}

}  // namespace gpudict::cli
