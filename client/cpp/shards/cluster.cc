#include "client/cpp/shards/cluster.h"

#include <algorithm>
#include <set>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "client/cpp/error.h"
#include "client/cpp/retry.h"
#include "common/background.h"
#include "common/partial_error.h"
#include "common/shard_header.h"

namespace gpudict::client::shards {
namespace {

// Higher for the error that is to be reported when legs differ.
int Urgency(const absl::Status& status) {
  if (status.ok()) return 0;
  if (ReasonOf(status) == ErrorReason::kWriterCancelled) return 1;
  return IsTransient(status) || absl::IsDeadlineExceeded(status) ? 3 : 2;
}

struct Pause : std::suspend_always {
  absl::Duration length;

  void await_suspend(std::coroutine_handle<> task) const {
    Background().RunAfter(absl::ToChronoNanoseconds(length), [task] { task.resume(); });
  }
};

Detached RunAndNotify(Task<>& task, absl::Status& status, absl::Notification& ended) {
  status = co_await task;
  ended.Notify();
}

}  // namespace

Leg& AddLeg(Legs& legs, uint32_t shard, const Message& request, const Message& response) {
  Leg& leg = legs.emplace_back(shard, std::unique_ptr<Message>(request.New()),
                               std::unique_ptr<Message>(response.New()));
  leg.request->CopyFrom(request);
  return leg;
}

Legs LegsToAll(uint32_t shards, const Message& request, const Message& response) {
  Legs legs;
  for (uint32_t shard = 0; shard < shards; ++shard) AddLeg(legs, shard, request, response);
  return legs;
}

absl::StatusOr<std::unique_ptr<Cluster>> Cluster::Open(const Options& options) {
  auto cluster = std::make_unique<Cluster>();
  std::vector<std::string>& addresses = cluster->addresses_;
  addresses = absl::StrSplit(options.server, ',');
  for (std::string& address : addresses) absl::StripAsciiWhitespace(&address);
  const std::set<std::string> distinct(addresses.begin(), addresses.end());
  if (distinct.size() != addresses.size() || distinct.contains("") || distinct.size() < 2 ||
      distinct.size() > kMaxShards) {
    return absl::InvalidArgumentError(
        absl::StrCat("\"", options.server, "\" is no list of shards; give 2 to ", kMaxShards,
                     " different addresses between commas, in the order of their --shard-index"));
  }
  for (uint32_t index = 0; index < addresses.size(); ++index) {
    Options own = options;
    own.server = addresses[index];
    // Together they are no fewer than to one server, and on fewer more reads can be joined.
    own.connections = (options.connections + 1) / 2;
    const auto header = [index, self = cluster.get()] {
      return ShardHeader(index, self->size(), self->id_);
    };
    // Legs start on gRPC's threads, which must not wait for gRPC.
    GPUDICT_ASSIGN_OR_RETURN(
        cluster->shards_.emplace_back(),
        ConnectToServer(own, {.probe = false,
                              .shard = header,
                              .waits_for_regions = false,
                              .servers = static_cast<uint32_t>(addresses.size())}));
  }
  return cluster;
}

std::string Cluster::NameOf(uint32_t shard) const {
  return absl::StrCat("shard ", shard, " (", addresses_[shard], ")");
}

absl::Status Cluster::Blame(uint32_t shard, const absl::Status& status) const {
  return MakeError(status.code(), ReasonOf(status),
                   absl::StrCat(NameOf(shard), ": ", MessageWithoutRow(status)), RowOf(status));
}

absl::Status Cluster::Interpret(absl::Status status, const std::stop_token& stop) {
  // It may have a new disk. The next call joins again, which admits it or says what is wrong.
  const bool is_stranger = ReasonOf(status) == ErrorReason::kWrongShard;
  if (is_stranger) has_joined_ = false;
  if (is_stranger || (absl::IsCancelled(status) && !stop.stop_requested())) {
    return absl::UnavailableError(status.message());
  }
  return status;
}

bool Call::Flight::await_suspend(std::coroutine_handle<> task) {
  for (Leg& leg : legs_) {
    const auto land = [this, &leg, task](absl::Status status) {
      if (status.ok() && call_.admit_reply_) {
        status = call_.admit_reply_(leg.response->ByteSizeLong());
      }
      if (!status.ok()) leg.response->Clear();
      leg.status = std::move(status);
      if (--left_ == 0) task.resume();
    };
    call_.cluster_.shard(leg.shard).Start(*leg.request, *leg.response,
                                          {deadline_, call_.options_.stop, leg.reply_bytes}, land);
  }
  return --left_ != 0;
}

Task<> Call::Send(std::span<Leg> legs) {
  if (!cluster_.has_joined_) {
    const absl::Status joined = co_await Join();
    for (Leg& leg : legs) leg.status = joined;
    if (!joined.ok()) co_return joined;
  }
  Flight flight(*this, legs, options_.deadline);
  co_await flight;
  for (Leg& leg : legs) leg.status = cluster_.Interpret(std::move(leg.status), options_.stop);
  co_return Outcome(legs);
}

Task<> Call::SendToAny(const Message& request, Message& response) {
  const uint32_t first = cluster_.NextTurn();
  absl::Status status;
  for (uint32_t i = 0; i < shards(); ++i) {
    Legs legs;
    Leg& leg = AddLeg(legs, (first + i) % shards(), request, response);
    leg.reply_bytes = options_.reply_bytes;
    status = co_await Send(legs);
    if (status.ok()) response.GetReflection()->Swap(&response, leg.response.get());
    if (!IsTransient(status) || options_.stop.stop_requested() || !cluster_.has_joined_) break;
  }
  co_return status;
}

absl::Status Call::Outcome(std::span<const Leg> legs) const {
  const auto worst =
      std::ranges::max_element(legs, {}, [](const Leg& leg) { return Urgency(leg.status); });
  if (worst == legs.end() || worst->status.ok()) return absl::OkStatus();
  const absl::Status& status = worst->status;
  const bool is_about_the_call = absl::IsInvalidArgument(status) || absl::IsNotFound(status) ||
                                 absl::IsAlreadyExists(status) || absl::IsAborted(status) ||
                                 absl::IsFailedPrecondition(status);
  const bool all_agree = std::ranges::all_of(
      legs, [&](const Leg& leg) { return ReasonOf(leg.status) == ReasonOf(status); });
  return is_about_the_call && all_agree ? status : cluster_.Blame(worst->shard, status);
}

absl::Status Call::OutcomeOfChange(std::span<const Leg> legs) const {
  absl::Status status = Outcome(legs);
  const auto was_applied = [](const Leg& leg) { return leg.status.ok(); };
  if (!IsRefusal(status) || std::ranges::none_of(legs, was_applied)) return status;
  return MarkPartial(MakeError(
      status.code(), ReasonOf(status),
      absl::StrCat(status.message(), "; other shards have applied their part of this call"),
      RowOf(status)));
}

Task<bool> Call::WaitForAgreement() {
  // Long enough for a client to send its change again to a shard that has just come back.
  constexpr absl::Duration kPatience = absl::Seconds(2);
  if (waited_ >= kPatience) co_return false;
  Pause pause{.length = std::clamp(waited_, absl::Milliseconds(1), absl::Milliseconds(100))};
  waited_ += pause.length;
  co_await pause;
  co_return true;
}

bool IsRefusal(const absl::Status& status) {
  const ErrorReason reason = ReasonOf(status);
  const bool was_let_in = reason != ErrorReason::kNone && reason != ErrorReason::kWrongShard &&
                          reason != ErrorReason::kBadToken && reason != ErrorReason::kReadOnly;
  return was_let_in && !IsTransient(status);
}

absl::Status Wait(Task<> task) {
  absl::Status status;
  absl::Notification ended;
  RunAndNotify(task, status, ended);
  ended.WaitForNotification();
  return status;
}

}  // namespace gpudict::client::shards
