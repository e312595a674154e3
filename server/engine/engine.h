// Takes calls from any thread, runs them on the one that owns the device, and answers each when
// what it shows is durable.
#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <optional>

#include "server/batcher/batcher.h"
#include "server/engine/sequencer.h"
#include "server/journal/snapshotter.h"

namespace gpudict::server {

class Engine {
 public:
  // Runs a function soon on some other thread.
  using Executor = std::function<void(std::function<void()>)>;

  Engine(std::unique_ptr<Database> database, uint64_t max_queued_bytes, Executor executor);
  // Answers every call that it took.
  ~Engine();

  Device& device() const { return database_->device; }
  const Meter& meter() const { return meter_; }

  // Whether a new call may be submitted. One without rows passes even when memory is short.
  absl::Status Admit(bool has_rows) const;
  void Submit(std::unique_ptr<Call> call);
  void RequestSnapshot(Snapshotter::Done done);

  // From now on Admit gives `why`, and so do calls that wait for their writer's earlier ones.
  void Close(const absl::Status& why);

 private:
  using Calls = Sequencer::Calls;

  static constexpr uint64_t kMaxCalls = 16'384;

  void Schedule(std::function<void()> work);
  void Work(Calls batch);
  Calls TakeTurns(Calls batch, absl::Time now);
  void Run(const Calls& calls);
  void Maintain(absl::Time now, bool idle);
  void Answer(Calls calls);

  std::unique_ptr<Database> database_;
  Meter meter_;
  Executor executor_;
  // Shared with the replies, which may end after the engine.
  std::shared_ptr<std::atomic<uint64_t>> open_calls_ = std::make_shared<std::atomic<uint64_t>>(0);
  std::atomic<bool> closed_ = false;
  mutable absl::Mutex mutex_;
  absl::Status why_closed_ ABSL_GUARDED_BY(mutex_);

  // The rest is the worker's.
  Sequencer sequencer_;
  Snapshotter snapshotter_;
  absl::Time next_expiry_;
  int idle_ticks_ = 0;
  Batcher<Call> batcher_;
};

}  // namespace gpudict::server
