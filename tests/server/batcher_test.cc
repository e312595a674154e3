#include "server/batcher/batcher.h"

#include <gtest/gtest.h>

#include <future>

namespace gpudict::server {
namespace {

struct Task {
  std::string merge_key;
  uint64_t bytes;
  int id;
};

using Batches = std::vector<std::vector<int>>;

// The batches made of `tasks`, all of which arrive while the worker is busy.
Batches BatchesOf(const std::vector<Task>& tasks) {
  Batches batches;
  std::promise<void> all_queued;
  {
    Batcher<Task> batcher({.max_task_bytes = 10, .max_batch_bytes = 25}, [&](const auto& batch) {
      if (batch.empty()) return;
      if (batch.front()->id == 0) return all_queued.get_future().wait();
      batches.emplace_back();
      for (const auto& task : batch) batches.back().push_back(task->id);
    });
    batcher.Submit(std::make_unique<Task>("busy", 0, 0));
    for (const Task& task : tasks) batcher.Submit(std::make_unique<Task>(task));
    all_queued.set_value();
  }
  return batches;
}

TEST(Batcher, MergesWhatQueuedUpUnderOneKey) {
  EXPECT_EQ(BatchesOf({{"a", 1, 1}, {"b", 1, 2}, {"a", 1, 3}, {"b", 1, 4}}),
            (Batches{{1, 3}, {2, 4}}));
}

TEST(Batcher, RunsLargeAndKeylessTasksAlone) {
  EXPECT_EQ(BatchesOf({{"a", 1, 1}, {"a", 11, 2}, {"a", 1, 3}}), (Batches{{1}, {2}, {3}}));
  EXPECT_EQ(BatchesOf({{"", 1, 1}, {"", 1, 2}}), (Batches{{1}, {2}}));
}

TEST(Batcher, LetsKeysTakeTurns) {
  EXPECT_EQ(BatchesOf({{"a", 10, 1}, {"a", 10, 2}, {"a", 10, 3}, {"b", 10, 4}}),
            (Batches{{1, 2}, {4}, {3}}));
}

TEST(Batcher, TicksWhenIdle) {
  std::promise<size_t> first_batch;
  bool ticked = false;
  const Batcher<Task> batcher({.idle_interval = absl::Milliseconds(1)}, [&](const auto& batch) {
    if (!std::exchange(ticked, true)) first_batch.set_value(batch.size());
  });
  EXPECT_EQ(first_batch.get_future().get(), 0U);
}

TEST(Batcher, RunsEachThreadsTasksOnceAndInOrder) {
  constexpr int kTasks = 5000;
  std::vector<int> next(4);
  {
    Batcher<Task> batcher({}, [&](const auto& batch) {
      for (const auto& task : batch) EXPECT_EQ(task->id, next[task->bytes]++);
    });
    std::vector<std::jthread> threads(next.size());
    for (uint64_t thread = 0; thread < next.size(); ++thread) {
      threads[thread] = std::jthread([&batcher, thread] {
        const char* key = thread % 2 == 0 ? "even" : "odd";
        for (int id = 0; id < kTasks; ++id) batcher.Submit(std::make_unique<Task>(key, thread, id));
      });
    }
  }
  EXPECT_EQ(next, std::vector<int>(4, kTasks));
}

}  // namespace
}  // namespace gpudict::server
