// Runs a few large tasks at once and hands back their results in the order they were added.
#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <future>
#include <utility>

namespace gpudict::storage {

// Bytes a task should cover: enough to dwarf the start of a thread.
inline constexpr uint64_t kTaskBytes = uint64_t{4} << 20;

// Destruction waits for the tasks that have started.
template <typename Result>
class InOrderTasks {
 public:
  bool empty() const { return results_.empty(); }
  bool full() const { return results_.size() >= kMaxTasks; }

  // A task of under kTaskBytes runs in Next, on the caller's thread.
  template <typename Task>
  void Add(uint64_t bytes, Task task) {
    const std::launch policy =
        bytes < kTaskBytes ? std::launch::deferred : std::launch::async | std::launch::deferred;
    results_.push_back(std::async(policy, std::move(task)));
  }

  Result Next() {
    Result result = results_.front().get();
    results_.pop_front();
    return result;
  }

 private:
  static constexpr size_t kMaxTasks = 8;

  std::deque<std::future<Result>> results_;
};

}  // namespace gpudict::storage
