#include "server/rpc/intake.h"

#include <chrono>

namespace gpudict::server {

absl::Status Intake::Admit(const grpc::CallbackServerContext& context, Right right, bool has_rows) {
  if (access_.needs_token()) {
    const auto found = context.client_metadata().find("authorization");
    const grpc::string_ref value = found == context.client_metadata().end() ? "" : found->second;
    GPUDICT_RETURN_IF_ERROR(access_.Check({value.data(), value.size()}, right));
  }
  absl::Status status = engine_.Admit(has_rows);
  if (absl::IsResourceExhausted(status)) readers_.CancelStalledReplies();
  return status;
}

void Intake::Read(const v1::Column& wire, Role role, Input& input, Call& call) const {
  if (!call.status.ok()) return;
  absl::StatusOr<Input> read = Input::Read(engine_.device(), engine_.meter(), wire, role);
  call.status = read.status();
  if (read.ok()) input = *std::move(read);
}

absl::StatusOr<Ticket> Intake::ReadTicket(const v1::Writer& writer) {
  const bool is_valid = writer.id().empty()
                            ? writer.sequence() == 0
                            : writer.id().size() <= 64 && writer.acknowledged() < writer.sequence();
  if (!is_valid) {
    return Error(reason::kInvalidRequest,
                 "a writer has an ID of 1 to 64 bytes, and a sequence from 1 that is above what it "
                 "acknowledges");
  }
  return Ticket{writer.id(), writer.sequence(), writer.acknowledged(), writer.instance()};
}

bool Intake::IsAbandoned(const grpc::CallbackServerContext& context) {
  return context.IsCancelled() || context.deadline() < std::chrono::system_clock::now();
}

}  // namespace gpudict::server
