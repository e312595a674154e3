// Hands queued tasks to one worker thread, merged into batches. Knows nothing of what they do.
#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <memory>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/synchronization/mutex.h"
#include "absl/time/time.h"

namespace gpudict::server {

struct BatcherOptions {
  // A larger task runs alone: copying it into a batch would cost more than a launch.
  uint64_t max_task_bytes = 64 << 10;
  uint64_t max_batch_bytes = 4 << 20;
  absl::Duration idle_interval = absl::Seconds(1);
};

// There is no timer: a task starts at once if the worker is free, and those that queue up meanwhile
// under one key form a batch. Keys take turns, so a busy one cannot starve the others.
//
// `Task` has `std::string merge_key` and `uint64_t bytes`. Tasks with an empty key are not merged.
template <typename Task>
class Batcher {
 public:
  using Batch = std::vector<std::unique_ptr<Task>>;

  // `run` gets each batch, and an empty one after each `idle_interval` without any.
  Batcher(const BatcherOptions& options, std::function<void(Batch)> run)
      : options_(options), run_(std::move(run)), worker_([this] { Work(); }) {}

  // Runs what is queued, and what that submits.
  ~Batcher() {
    {
      absl::MutexLock lock(mutex_);
      stopping_ = true;
    }
    worker_.join();
  }

  // For any thread, the worker too.
  void Submit(std::unique_ptr<Task> task) {
    absl::MutexLock lock(mutex_);
    auto [queue, is_new] = queues_.try_emplace(task->merge_key);
    if (is_new) turns_.push_back(task->merge_key);
    queue->second.push_back(std::move(task));
  }

 private:
  void Work() {
    while (true) {
      Batch batch;
      {
        absl::MutexLock lock(mutex_);
        mutex_.AwaitWithTimeout(absl::Condition(this, &Batcher::Awake), options_.idle_interval);
        if (turns_.empty() && stopping_) return;
        if (!turns_.empty()) batch = TakeBatch();
      }
      run_(std::move(batch));
    }
  }

  bool Awake() const ABSL_SHARED_LOCKS_REQUIRED(mutex_) { return stopping_ || !turns_.empty(); }

  bool Merges(const Task& task) const {
    return !task.merge_key.empty() && task.bytes <= options_.max_task_bytes;
  }

  Batch TakeBatch() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
    std::string key = std::move(turns_.front());
    turns_.pop_front();
    auto& queue = queues_.at(key);
    Batch batch;
    uint64_t bytes = 0;
    do {
      bytes += queue.front()->bytes;
      batch.push_back(std::move(queue.front()));
      queue.pop_front();
    } while (!queue.empty() && Merges(*batch.front()) && Merges(*queue.front()) &&
             bytes + queue.front()->bytes <= options_.max_batch_bytes);
    if (queue.empty()) {
      queues_.erase(key);
    } else {
      turns_.push_back(std::move(key));
    }
    return batch;
  }

  const BatcherOptions options_;
  const std::function<void(Batch)> run_;
  absl::Mutex mutex_;
  absl::flat_hash_map<std::string, std::deque<std::unique_ptr<Task>>> queues_
      ABSL_GUARDED_BY(mutex_);
  // The keys of `queues_`, the one that has waited longest first.
  std::deque<std::string> turns_ ABSL_GUARDED_BY(mutex_);
  bool stopping_ ABSL_GUARDED_BY(mutex_) = false;
  std::thread worker_;
};

}  // namespace gpudict::server
