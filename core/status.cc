#include "core/status.h"

#include "absl/strings/cord.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"

namespace gpudict {
namespace {

constexpr std::string_view kReasonPayload = "gpudict/reason";
constexpr std::string_view kRowPayload = "gpudict/row";

std::string Payload(const absl::Status& status, std::string_view name) {
  return std::string(status.GetPayload(name).value_or(absl::Cord()));
}

}  // namespace

absl::Status Error(Reason reason, std::string_view message) {
  absl::Status status(reason.code, message);
  status.SetPayload(kReasonPayload, absl::Cord(reason.name));
  return status;
}

absl::Status RowError(Reason reason, uint64_t row, std::string_view message) {
  absl::Status status = Error(reason, absl::StrCat("row ", row, ": ", message));
  status.SetPayload(kRowPayload, absl::Cord(absl::StrCat(row)));
  return status;
}

bool HasReason(const absl::Status& status, Reason reason) {
  return ReasonName(status) == reason.name;
}

std::string ReasonName(const absl::Status& status) { return Payload(status, kReasonPayload); }

std::optional<uint64_t> RowAtFault(const absl::Status& status) {
  uint64_t row = 0;
  if (!absl::SimpleAtoi(Payload(status, kRowPayload), &row)) return std::nullopt;
  return row;
}

}  // namespace gpudict
