#include "client/cli/jobs/entries.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "client/cpp/input.h"

namespace gpudict::cli {

using client::Column;

absl::StatusOr<std::vector<Request>> EntriesOf(const Batch& batch, const Selection& key,
                                               const Selection& value, const client::Spec& spec,
                                               bool cast) {
  std::vector<Request> requests(value.empty() ? 1 : 2);
  GPUDICT_ASSIGN_OR_RETURN(requests[0], Request::Of(batch, {key}, spec.key, cast));
  GPUDICT_RETURN_IF_ERROR(
      requests[0].Blame(client::PrepareKeys(requests[0].column(), spec.key).status()));
  if (value.empty()) return requests;
  GPUDICT_ASSIGN_OR_RETURN(requests[1], Request::Of(batch, {value}, *spec.value, cast));
  GPUDICT_RETURN_IF_ERROR(
      requests[1].Blame(client::PrepareValues(requests[1].column(), *spec.value).status()));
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
  return request.Blame(
      client::InvalidInput(client::ErrorReason::kNullNotAllowed,
                           absl::StrCat("a null or empty cell cannot be stored", remedy), row));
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
