#include "server/gateway/relay.h"

#include "client/cpp/error.h"
#include "client/cpp/rpc/method.h"
#include "client/cpp/shards/router.h"
#include "client/cpp/shards/split_call.h"
#include "client/cpp/transport.h"
#include "common/partial_error.h"
#include "server/gateway/row_relay.h"
#include "server/rpc/reply.h"

namespace gpudict::server {
namespace {

// Roughly what a leg takes beside its columns.
constexpr uint64_t kLegBytes = 8 << 10;

// What one call holds until it has its reply.
class Charges {
 public:
  explicit Charges(const Meter& meter) : meter_(meter) {}

  void Add(uint64_t bytes) {
    absl::MutexLock lock(mutex_);
    bytes_ += bytes;
    held_.push_back(meter_.Charge(bytes));
  }

  absl::Status AdmitReply() {
    absl::MutexLock lock(mutex_);
    return meter_.AdmitReply(bytes_);
  }

 private:
  const Meter& meter_;
  absl::Mutex mutex_;
  uint64_t bytes_ ABSL_GUARDED_BY(mutex_) = 0;
  absl::InlinedVector<std::shared_ptr<void>, 4> held_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace

absl::Status Relay::Admit(const grpc::CallbackServerContext& context, Right right, bool has_rows) {
  GPUDICT_RETURN_IF_ERROR(Authorize(access_, context, right));
  if (closed_) return ShuttingDown();
  absl::Status status = has_rows ? meter_.AdmitRequest() : meter_.AdmitReply(0);
  if (!status.ok()) readers_.CancelStalledReplies();
  return status;
}

shards::Detached Relay::Start(Errand errand, Done done) {
  const CallTimes::Clock::time_point start = CallTimes::Clock::now();
  uint64_t rows = 0;
  const absl::Status status = co_await Pass(errand, rows);
  if (!status.ok()) errand.response.Clear();
  observer_.OnCall(errand.method, rows, status, {.queue = CallTimes::Clock::now() - start});
  done(status, meter_.Charge(errand.response.ByteSizeLong()));
}

shards::Task<> Relay::Pass(const Errand& errand, uint64_t& rows) {
  const bool has_rows = !client::Method::Of(errand.request).request_columns.empty();
  GPUDICT_CO_RETURN_IF_ERROR(Admit(errand.context, errand.right, has_rows));
  GPUDICT_CO_RETURN_IF_ERROR(CheckNoSpans(errand.request));

  // Rows are there twice on either way: whole, and by shard.
  Charges charges(meter_);
  charges.Add(2 * errand.request.ByteSizeLong() + kLegBytes * cluster_.size());
  const bool can_repeat =
      errand.right == Right::kRead || !shards::WriterIn(errand.request).id().empty();
  const auto admit_reply = [&charges, can_repeat](uint64_t bytes) {
    if (bytes < kLegBytes) return absl::OkStatus();
    if (can_repeat) GPUDICT_RETURN_IF_ERROR(ForShards(charges.AdmitReply()));
    charges.Add(2 * bytes);
    return absl::OkStatus();
  };

  absl::Status status;
  if (shards::IsOnRows(errand.request)) {
    RowRelay relay(cluster_, host_, meter_, errand, admit_reply);
    status = co_await relay.Run();
    rows = relay.rows();
  } else {
    // gRPC cancels the call at its deadline, so the legs need none.
    const client::CallOptions options{.stop = errand.stop,
                                      .reply_bytes = has_rows ? errand.request.ByteSizeLong() : 0};
    shards::Call call(cluster_, options, admit_reply);
    status = co_await shards::Route(call, errand.request, errand.response);
  }
  co_return FromShards(status);
}

absl::Status CheckNoSpans(const Message& request) {
  const client::Method& method = client::Method::Of(request);
  const google::protobuf::Reflection& reflection = *request.GetReflection();
  bool has_span = method.reply_space != nullptr && reflection.HasField(request, method.reply_space);
  for (const client::Method::Field field : method.request_columns) {
    const auto& column = client::FieldIn<v1::Column>(request, field);
    has_span |=
        column.has_shared_data() || column.has_shared_offsets() || column.has_shared_validity();
  }
  if (!has_span) return absl::OkStatus();
  return Error(reason::kRegionNotFound, "a gateway shares no memory; put the bytes in the message");
}

absl::Status FromShards(const absl::Status& status) {
  if (status.ok()) return status;
  const std::string name = client::NameOf(client::ReasonOf(status));
  const Reason why{status.code(), name};
  if (absl::IsUnauthenticated(status) || absl::IsPermissionDenied(status)) {
    return Error(why,
                 "the shards do not take this gateway's own token; check its --shard-token-file");
  }
  if (name.empty()) return status;
  const std::optional<uint64_t> row = client::RowOf(status);
  return MarkPartial(
      row ? RowError(why, *row, client::MessageWithoutRow(status)) : Error(why, status.message()),
      IsPartial(status));
}

absl::Status ForShards(const absl::Status& status) {
  return status.ok() ? status : client::FromWire(ToRpcStatus(status));
}

}  // namespace gpudict::server
