#include "server/engine/engine.h"

#include <algorithm>
#include <future>

#include "absl/time/clock.h"
#include "server/engine/row_batch.h"

namespace gpudict::server {
namespace {

void FinishAll(std::span<std::unique_ptr<Call>> calls, const absl::Status& durable,
               std::atomic<uint64_t>& open_calls) {
  for (std::unique_ptr<Call>& call : calls) {
    if (!durable.ok()) call->status = durable;
    --open_calls;
    // Its columns go first: a caller that sends again at once must find their room free.
    call->keys.Release();
    call->values.Release();
    if (call->finish) call->finish(*call);
    call.reset();
  }
}

}  // namespace

Engine::Engine(std::unique_ptr<Database> database, uint64_t max_queued_bytes, Executor executor)
    : database_(std::move(database)),
      meter_(max_queued_bytes),
      executor_(std::move(executor)),
      sequencer_(database_->receipts, max_queued_bytes / 4),
      snapshotter_(*database_, [this](std::function<void()> work) { Schedule(std::move(work)); }),
      batcher_({}, [this](Calls batch) { Work(std::move(batch)); }) {}

Engine::~Engine() {
  Close(Error(reason::kShuttingDown, "the server is stopping; send the call again"));
  std::promise<void> stopped;
  Schedule([&] { stopped.set_value(); });
  stopped.get_future().wait();
  snapshotter_.Join();
}

absl::Status Engine::Admit(bool has_rows) const {
  if (closed_) {
    absl::MutexLock lock(mutex_);
    return why_closed_;
  }
  if (*open_calls_ >= kMaxCalls) return Meter::Overloaded();
  return has_rows ? meter_.AdmitRequest() : absl::OkStatus();
}

void Engine::Submit(std::unique_ptr<Call> call) {
  call->bytes = call->keys.bytes() + call->values.bytes();
  if (call->operation) {
    call->merge_key = {static_cast<char>(*call->operation), static_cast<char>(call->return_values)};
    call->merge_key += call->name;
  }
  ++*open_calls_;
  batcher_.Submit(std::move(call));
}

void Engine::RequestSnapshot(Snapshotter::Done done) {
  Schedule([this, done = std::move(done)] { snapshotter_.Request(done); });
}

void Engine::Close(const absl::Status& why) {
  {
    absl::MutexLock lock(mutex_);
    why_closed_.Update(why);
    closed_ = true;
  }
  Schedule([this] { snapshotter_.Stop(); });
}

void Engine::Schedule(std::function<void()> work) {
  auto call = std::make_unique<Call>();
  call->command = [work = std::move(work)](Database&, Call&) {
    work();
    return absl::OkStatus();
  };
  Submit(std::move(call));
}

void Engine::Work(Calls batch) {
  const bool idle = batch.empty();
  const absl::Time now = absl::Now();
  Calls calls = TakeTurns(std::move(batch), now);
  Run(calls);
  for (const auto& call : calls) {
    call->Reveals(call->is_repeat ? database_->store->last_position()
                                  : database_->catalog_position);
    for (auto& next : sequencer_.Settle(*call, now)) batcher_.Submit(std::move(next));
  }
  Answer(std::move(calls));
  Maintain(now, idle);
}

Engine::Calls Engine::TakeTurns(Calls batch, absl::Time now) {
  Calls calls;
  for (auto& call : batch) {
    if (call->is_abandoned && call->is_abandoned()) {
      call->status = absl::CancelledError("the call was cancelled or ran out of time in the queue");
    } else {
      call = sequencer_.Admit(std::move(call), now);
    }
    if (call) calls.push_back(std::move(call));
  }
  return calls;
}

void Engine::Run(const Calls& calls) {
  std::vector<Call*> rows;
  for (const auto& call : calls) {
    if (!call->status.ok()) continue;
    if (call->operation) {
      rows.push_back(call.get());
    } else {
      call->status = call->command(*database_, *call);
    }
  }
  RunRowBatch(*database_, meter_, rows);
}

void Engine::Maintain(absl::Time now, bool idle) {
  if (closed_) {
    Answer(sequencer_.Expire(absl::InfiniteFuture(), Admit(false)));
  } else if (now >= next_expiry_) {
    next_expiry_ = now + absl::Milliseconds(500);
    Answer(sequencer_.Expire(
        now - Sequencer::kMaxWait,
        Error(reason::kWriterGap,
              "an earlier call of this writer has not arrived; send both again")));
  }
  snapshotter_.Poll();
  // Getting memory back from the system is slow, so it is kept through short pauses.
  constexpr int kTicksBeforeTrim = 5;
  idle_ticks_ = idle ? idle_ticks_ + 1 : 0;
  if (idle_ticks_ == kTicksBeforeTrim) device().Trim();
}

// Building and sending replies takes longer than a launch, so other threads do it. A lone small
// reply is the exception, where waking one would double the latency.
void Engine::Answer(Calls calls) {
  if (calls.empty()) return;
  uint64_t position = 0;
  for (const auto& call : calls) position = std::max(position, call->position);
  database_->store->WhenDurable(
      position, [calls = std::move(calls), executor = executor_,
                 open = open_calls_](const absl::Status& durable) mutable {
        constexpr uint64_t kSmallReply = 16 << 10;
        if (*open == 1 && calls.front()->result.bytes() < kSmallReply) {
          return FinishAll(calls, durable, *open);
        }
        static constexpr size_t kCallsAtOnce = 8;
        const auto shared = std::make_shared<Calls>(std::move(calls));
        for (size_t first = 0; first < shared->size(); first += kCallsAtOnce) {
          executor([shared, first, durable, open] {
            const size_t count = std::min(kCallsAtOnce, shared->size() - first);
            FinishAll(std::span(*shared).subspan(first, count), durable, *open);
          });
        }
      });
}

}  // namespace gpudict::server
