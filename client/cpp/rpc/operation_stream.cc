#include "client/cpp/rpc/operation_stream.h"

#include <chrono>
#include <ranges>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "client/cpp/error.h"
#include "client/cpp/transport.h"
#include "common/background.h"
#include "gpudict/v1/service.grpc.pb.h"

namespace gpudict::client {
namespace {

// How long a read waits for others at most.
constexpr std::chrono::milliseconds kLongestHold(2);

// What the end of the stream means for the calls on it.
absl::Status InterruptionBy(const absl::Status& end) {
  if (ReasonOf(end) != ErrorReason::kNone || absl::IsUnavailable(end) ||
      absl::IsUnimplemented(end) || absl::IsUnauthenticated(end) || absl::IsPermissionDenied(end)) {
    return end;
  }
  return absl::UnavailableError(absl::StrCat("the stream ended: ", end.ToString()));
}

}  // namespace

// Writes begin outside its reactions, so it is held until the last that could begin has ended.
class OperationStream::Reactor final
    : public grpc::ClientBidiReactor<v1::StreamRequest, v1::StreamResponse> {
 public:
  explicit Reactor(std::shared_ptr<OperationStream> owner)
      : owner_(std::move(owner)), stub_(owner_->connections_.Prepare(owner_->index_, context)) {
    stub_.async()->Stream(&context, this);
    AddHold();
    StartRead(&incoming_);
  }

  void Write() { StartWrite(&outgoing); }

  void OnWriteDone(bool ok) override {
    outgoing = {};
    owner_->OnWritten(ok);
  }

  void OnReadDone(bool ok) override {
    if (!ok) return owner_->OnLastResult();
    v1::StreamResponse message = std::move(incoming_);
    StartRead(&incoming_);
    owner_->OnResults(message);
  }

  void OnDone(const grpc::Status& status) override {
    owner_->OnEnd(FromGrpc(status));
    delete this;
  }

  grpc::ClientContext context;
  v1::StreamRequest outgoing;

 private:
  const std::shared_ptr<OperationStream> owner_;
  v1::DictionaryService::Stub stub_;
  v1::StreamResponse incoming_;
};

OperationStream::OperationStream(const Connections& connections, size_t index)
    : connections_(connections), index_(index) {}

OperationStream::~OperationStream() = default;

void OperationStream::Start(const Method& method, const Message& request, Message& response,
                            const CallOptions& options, Endpoint::Done done) {
  const uint64_t id = ++last_id_;
  auto call = std::make_unique<StreamCall>(id, method, request, response, options.reply_bytes,
                                           std::move(done));
  call->on_stop.emplace(options.stop, [this, id] { Abandon(id, absl::CancelledError()); });

  absl::ReleasableMutexLock lock(mutex_);
  if (options.stop.stop_requested()) {
    lock.Release();
    return call->Finish(absl::CancelledError());
  }
  if (options.deadline != absl::InfiniteFuture()) {
    call->timer = Background().RunAfter(
        absl::ToChronoNanoseconds(options.deadline - absl::Now()), [self = shared_from_this(), id] {
          self->Abandon(id, absl::DeadlineExceededError("Deadline Exceeded"));
        });
  }
  outbox_.Add(std::move(call));
  const bool is_new = reactor_ == nullptr;
  if (is_new) reactor_ = new Reactor(shared_from_this());
  Reactor* const filled = FillMessage();
  lock.Release();
  if (filled == nullptr) return;
  filled->Write();
  if (is_new) filled->StartCall();
}

void OperationStream::Close() {
  const absl::MutexLock lock(mutex_);
  if (reactor_ != nullptr) reactor_->context.TryCancel();
  mutex_.Await(absl::Condition(+[](Reactor** reactor) { return *reactor == nullptr; }, &reactor_));
}

void OperationStream::Abandon(uint64_t id, const absl::Status& why) {
  absl::ReleasableMutexLock lock(mutex_);
  const Outbox::CallPtr call = outbox_.Take(id);
  lock.Release();
  if (call) call->Finish(why);
}

OperationStream::Reactor* OperationStream::FillMessage() {
  if (is_writing_ || is_ending_) return nullptr;
  outbox_.Fill(reactor_->outgoing);
  is_writing_ = !reactor_->outgoing.operations().empty();
  if (outbox_.has_waiters() && !std::exchange(is_holding_, true)) {
    Background().RunAfter(kLongestHold, [self = shared_from_this()] { self->OnHoldEnd(); });
  }
  return is_writing_ ? reactor_ : nullptr;
}

void OperationStream::OnHoldEnd() {
  absl::ReleasableMutexLock lock(mutex_);
  is_holding_ = false;
  outbox_.ReleaseWaiters();
  Reactor* const filled = reactor_ == nullptr ? nullptr : FillMessage();
  lock.Release();
  if (filled != nullptr) filled->Write();
}

void OperationStream::OnWritten(bool ok) {
  absl::ReleasableMutexLock lock(mutex_);
  is_writing_ = false;
  is_ending_ |= !ok;
  Reactor* const ending = is_ending_ ? reactor_ : nullptr;
  Reactor* const filled = FillMessage();
  lock.Release();
  if (filled != nullptr) filled->Write();
  if (ending != nullptr) ending->RemoveHold();
}

void OperationStream::OnResults(v1::StreamResponse& message) {
  std::vector<Passengers> answered;
  answered.reserve(message.results_size());
  absl::ReleasableMutexLock lock(mutex_);
  for (const v1::StreamResult& result : message.results()) answered.push_back(outbox_.Land(result));
  Reactor* const filled = FillMessage();
  lock.Release();
  if (filled != nullptr) filled->Write();
  for (auto&& [result, passengers] : std::views::zip(*message.mutable_results(), answered)) {
    Deliver(result, passengers);
  }
}

void OperationStream::OnLastResult() {
  absl::ReleasableMutexLock lock(mutex_);
  Reactor* reactor = reactor_;
  const bool is_still_held = !std::exchange(is_ending_, true) && !is_writing_;
  lock.Release();
  if (is_still_held) reactor->RemoveHold();
}

void OperationStream::OnEnd(const absl::Status& status) {
  absl::ReleasableMutexLock lock(mutex_);
  const auto interrupted = outbox_.TakeAll();
  reactor_ = nullptr;
  is_ending_ = false;
  lock.Release();
  for (const Outbox::CallPtr& call : interrupted) call->Finish(InterruptionBy(status));
}

}  // namespace gpudict::client
