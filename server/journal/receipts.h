// What the server remembers of each writer's calls, so that it applies each of them once.
#pragma once

#include <cstdint>
#include <list>
#include <string>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/status.h"

namespace gpudict::journal {
class Receipt;
class Record;
}  // namespace gpudict::journal

namespace gpudict::server {

struct WriterState {
  // The most calls that a writer may have unanswered.
  static constexpr uint64_t kWindow = 64;

  std::string id;
  // Every call up to this sequence has been applied.
  uint64_t applied = 0;
  // The counts of the last few of them, the newest last.
  std::vector<uint64_t> counts;
  // Why the call after them was refused, if it was.
  absl::Status refusal;

  // 0 for a call too old to be remembered.
  uint64_t CountOf(uint64_t sequence) const;
  void Acknowledge(uint64_t sequence);
  void Advance(uint64_t sequence, uint64_t count);
};

// For one thread.
class Receipts {
 public:
  explicit Receipts(size_t max_writers = 100'000) : max_writers_(max_writers) {}

  // Lasts until the next call. May forget the writer that has been quiet the longest.
  WriterState& Of(std::string_view id);

  void Replay(const journal::Receipt& receipt);
  // Adds receipts whose replay rebuilds this.
  void Save(journal::Record& record) const;

 private:
  size_t max_writers_;
  // The one that wrote last is last.
  std::list<WriterState> writers_;
  absl::flat_hash_map<std::string_view, std::list<WriterState>::iterator> by_id_;
};

}  // namespace gpudict::server
