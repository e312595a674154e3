#include "tests/durability/ledger.h"

#include <algorithm>
#include <future>

#include "absl/strings/str_cat.h"
#include "absl/synchronization/mutex.h"
#include "client/cpp/error.h"
#include "client/cpp/retry.h"
#include "common/status_macros.h"

namespace gpudict::testing {
namespace {

absl::Status Broken(std::string_view promise, const Write& write) {
  return absl::InternalError(
      absl::StrCat(promise, ": write of kind ", static_cast<int>(write.kind), " to ", write.name));
}

// `text`, from a little before it first differs from `other`.
std::string FromFirstDifference(const std::string& text, const std::string& other) {
  const size_t same = std::ranges::mismatch(text, other).in1 - text.begin();
  return text.substr(same - std::min<size_t>(same, 150), 400);
}

}  // namespace

Ledger::Ledger(uint64_t seed, int owner, const Model& start)
    : writes_(seed, owner), model_(writes_.OwnPart(start)), owner_(owner) {}

absl::Status Ledger::WriteNext(const Connection& server) {
  if (!in_doubt_) in_doubt_ = writes_.Next(model_);
  const absl::StatusOr<Reply> reply = server.Send(*in_doubt_, WriterId(), sequence_ + 1);
  if (client::IsTransient(reply.status())) return reply.status();

  Write write = *std::exchange(in_doubt_, std::nullopt);
  const bool was_seen = std::exchange(in_doubt_was_seen_, false);
  if (!reply.ok()) {
    if (was_seen) return Broken("an applied write was refused", write);
    ++refusals_;
    sequence_ = 0;
    last_.reset();
    return reply.status();
  }
  ++sequence_;
  last_ = {write, *reply};
  if (write.kind == Write::Kind::kCreate) write.target.instance = reply->instance;
  const Reply expected = Apply(write, model_);
  if (reply->count != expected.count) return Broken("wrong count", write);
  if (reply->codes != expected.codes) return Broken("wrong codes", write);
  return absl::OkStatus();
}

absl::Status Ledger::RepeatLast(const Connection& server) {
  // Otherwise the dictionary may have moved on, and the write in doubt will be the repeat.
  if (!last_ || in_doubt_was_seen_) return absl::OkStatus();
  GPUDICT_ASSIGN_OR_RETURN(const Reply reply, server.Send(last_->write, WriterId(), sequence_));
  return reply == last_->reply ? absl::OkStatus()
                               : Broken("a repeat's reply differs", last_->write);
}

absl::Status Ledger::Check(const Model& contents) {
  const Model found = writes_.OwnPart(contents);
  if (!in_doubt_was_seen_ && found == model_) return absl::OkStatus();
  Model expected = model_;
  if (in_doubt_) {
    Write write = *in_doubt_;
    if (write.kind == Write::Kind::kCreate && found.contains(write.name)) {
      write.target.instance = found.at(write.name).instance;
    }
    Apply(write, expected);
    if (found == expected) {
      in_doubt_was_seen_ = true;
      return absl::OkStatus();
    }
    if (!in_doubt_was_seen_) expected = model_;
  }
  const std::string wanted = Describe(expected);
  const std::string got = Describe(found);
  return absl::InternalError(absl::StrCat("the ledger has\n", FromFirstDifference(wanted, got),
                                          "\nand the server\n", FromFirstDifference(got, wanted)));
}

std::string Ledger::WriterId() const { return absl::StrCat("ledger ", owner_, ".", refusals_); }

absl::Status Ledgers::SetUp(const Connection& server, uint64_t seed) {
  constexpr int kCount = 4;
  GPUDICT_RETURN_IF_ERROR(
      server.Send({Write::Kind::kCreate, kSharedName, {kSharedShape}}).status());
  GPUDICT_ASSIGN_OR_RETURN(const Model start, server.Read());
  for (int owner = 0; owner < kCount; ++owner) {
    ledgers_.emplace_back(seed * kCount + owner, owner, start);
  }
  return absl::OkStatus();
}

absl::Status Ledgers::WriteUntilStopped(const Connection& server, uint64_t count,
                                        absl::FunctionRef<void()> stop) {
  absl::Mutex mutex;
  const uint64_t goal = acknowledged_ + count;
  bool failed = false;
  const auto write = [&](Ledger* ledger) {
    while (true) {
      const absl::Status status = ledger->WriteNext(server);
      const absl::MutexLock lock(mutex);
      failed |= !status.ok();
      if (!status.ok()) return client::IsTransient(status) ? absl::OkStatus() : status;
      ++acknowledged_;
    }
  };
  std::vector<std::future<absl::Status>> writers;
  writers.reserve(ledgers_.size());
  for (Ledger& ledger : ledgers_) writers.push_back(std::async(std::launch::async, write, &ledger));

  const auto time_to_stop = [&] { return failed || acknowledged_ >= goal; };
  mutex.LockWhen(absl::Condition(&time_to_stop));
  mutex.unlock();
  stop();
  absl::Status status;
  for (auto& writer : writers) status.Update(writer.get());
  return status;
}

absl::Status Ledgers::Check(const Connection& server) {
  GPUDICT_ASSIGN_OR_RETURN(const Model contents, server.Read());
  for (Ledger& ledger : ledgers_) {
    const bool counted = ledger.saw_unacknowledged_write();
    GPUDICT_RETURN_IF_ERROR(ledger.Check(contents));
    unacknowledged_ += !counted && ledger.saw_unacknowledged_write();
    GPUDICT_RETURN_IF_ERROR(ledger.RepeatLast(server));
  }
  GPUDICT_ASSIGN_OR_RETURN(const Model after_repeats, server.Read());
  return after_repeats == contents ? absl::OkStatus()
                                   : absl::InternalError("a repeated write was applied again");
}

}  // namespace gpudict::testing
