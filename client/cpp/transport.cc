#include "client/cpp/transport.h"

#include <google/protobuf/empty.pb.h>
#include <grpcpp/create_channel.h>
#include <grpcpp/generic/generic_stub.h>
#include <grpcpp/impl/proto_utils.h>
#include <grpcpp/security/credentials.h>

#include <optional>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "client/cpp/access.h"
#include "client/cpp/error.h"
#include "client/cpp/input.h"
#include "common/loopback.h"
#include "common/status_macros.h"
#include "gpudict/v1/error.pb.h"

namespace gpudict::client {
namespace {

grpc::ChannelArguments ArgumentsFor(const Options& options) {
  grpc::ChannelArguments arguments;
  // Otherwise all the channels would share one connection.
  arguments.SetInt(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1);
  arguments.SetMaxReceiveMessageSize(2 * kMaxMessageBytes);
  // gRPC's own retries would only keep a second hold on each request.
  arguments.SetInt(GRPC_ARG_ENABLE_RETRIES, 0);
  arguments.SetInt(GRPC_ARG_INITIAL_RECONNECT_BACKOFF_MS, 100);
  arguments.SetInt(GRPC_ARG_MAX_RECONNECT_BACKOFF_MS, 1000);
  // Notices a host that vanished in mid-call.
  arguments.SetInt(GRPC_ARG_KEEPALIVE_TIME_MS, 20'000);
  arguments.SetInt(GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0);
  // A proxy from the environment would carry a clear-text token off this machine.
  if (IsLoopback(options.server)) arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  if (!options.tls_server_name.empty()) arguments.SetSslTargetNameOverride(options.tls_server_name);
  return arguments;
}

absl::Status CheckLimits(const Options& options) {
  const auto in_range = [](uint64_t bytes) { return bytes >= 1 && bytes <= kMaxColumnBytes; };
  if (options.connections >= 1 && options.connections <= 32 && options.call_rows >= 1 &&
      in_range(options.call_bytes) && in_range(options.stateless_call_bytes)) {
    return absl::OkStatus();
  }
  return absl::InvalidArgumentError(
      "options out of range: connections must be 1 to 32, call_rows at least 1, and call_bytes and "
      "stateless_call_bytes from 1 byte to 255 MiB");
}

}  // namespace

absl::Status FromGrpc(const grpc::Status& status) {
  if (status.ok()) return absl::OkStatus();
  v1::RpcStatus details;
  v1::ErrorInfo info;
  v1::ErrorReason reason = v1::ERROR_REASON_UNSPECIFIED;
  std::optional<uint64_t> row;
  if (details.ParseFromString(status.error_details()) && details.details_size() > 0 &&
      info.ParseFromString(details.details(0).value()) && info.domain() == "gpudict") {
    v1::ErrorReason_Parse(absl::StrCat("ERROR_REASON_", info.reason()), &reason);
    const auto text = info.metadata().find("row");
    if (uint64_t number = 0;
        text != info.metadata().end() && absl::SimpleAtoi(text->second, &number))
      row = number;
  }
  return MakeError(static_cast<absl::StatusCode>(status.error_code()),
                   static_cast<ErrorReason>(reason), status.error_message(), row);
}

absl::StatusOr<std::shared_ptr<Transport>> Transport::Connect(const Options& options) {
  GPUDICT_RETURN_IF_ERROR(CheckLimits(options));
  GPUDICT_ASSIGN_OR_RETURN(const Access access, Access::Load(options));
  const std::shared_ptr<grpc::ChannelCredentials> credentials =
      access.tls ? grpc::SslCredentials({.pem_root_certs = access.ca,
                                         .pem_private_key = access.client_key,
                                         .pem_cert_chain = access.client_cert})
                 : grpc::InsecureChannelCredentials();
  auto transport = std::make_shared<Transport>();
  transport->options_ = options;
  if (!access.token.empty()) transport->authorization_ = absl::StrCat("Bearer ", access.token);
  for (int i = 0; i < options.connections; ++i) {
    transport->channels_.push_back(
        grpc::CreateCustomChannel(options.server, credentials, ArgumentsFor(options)));
  }
  if (const absl::Status probe = transport->Probe(); !probe.ok()) {
    return absl::UnavailableError(absl::StrCat(
        "cannot reach a gpudict server at ", options.server, access.tls ? " with" : " without",
        " TLS; check that it is running there and that the TLS settings match its own (",
        probe.message(), ")"));
  }
  return transport;
}

absl::Status Transport::Probe() {
  static const std::string health_check = "/grpc.health.v1.Health/Check";
  google::protobuf::Empty response;
  CallQueue queue(*this);
  const absl::Status status = queue.Wait(
      *queue.Start(health_check, google::protobuf::Empty(), response, options_.connect_timeout));
  turn_ = 0;  // The first call takes the connection that is now open.
  // A server that answers with one of its own reasons, such as a bad token, has been reached.
  return ReasonOf(status) == ErrorReason::kNone ? status : absl::OkStatus();
}

const std::shared_ptr<grpc::Channel>& Transport::BeginCall(grpc::ClientContext& context) {
  if (!authorization_.empty()) context.AddMetadata("authorization", authorization_);
  return channels_[turn_.fetch_add(1, std::memory_order_relaxed) % channels_.size()];
}

class CallQueue::Attempt {
 public:
  CallQueue* queue = nullptr;
  grpc::ClientContext context;
  std::unique_ptr<grpc::ClientAsyncResponseReader<Message>> reader;
  grpc::Status status;
  bool finished = false;
};

void CallQueue::EndAttempt::operator()(Attempt* attempt) const {
  const std::unique_ptr<Attempt> owned(attempt);
  if (attempt->finished) return;
  attempt->context.TryCancel();
  attempt->queue->Wait(*attempt).IgnoreError();
}

CallQueue::CallQueue(Transport& transport)
    : transport_(transport), queue_(std::make_unique<grpc::CompletionQueue>()) {}

// With no attempt left the queue is empty, so it needs no draining.
CallQueue::~CallQueue() { queue_->Shutdown(); }

CallQueue::AttemptPtr CallQueue::Start(const std::string& method, const Message& request,
                                       Message& response, absl::Duration timeout) {
  AttemptPtr attempt(new Attempt);
  attempt->queue = this;
  if (timeout != absl::InfiniteDuration())
    attempt->context.set_deadline(absl::ToChronoTime(absl::Now() + timeout));
  grpc::TemplatedGenericStub<Message, Message> stub(transport_.BeginCall(attempt->context));
  attempt->reader = stub.PrepareUnaryCall(&attempt->context, method, request, queue_.get());
  attempt->reader->StartCall();
  attempt->reader->Finish(&response, &attempt->status, attempt.get());
  return attempt;
}

absl::Status CallQueue::Wait(Attempt& attempt) {
  void* tag = nullptr;
  bool ok = false;
  while (!attempt.finished && queue_->Next(&tag, &ok)) static_cast<Attempt*>(tag)->finished = true;
  return FromGrpc(attempt.status);
}

}  // namespace gpudict::client
