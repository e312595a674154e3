// Decides whether concurrent calls could have happened one at a time.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <vector>

namespace gpudict::testing {

struct SequentialState {
  std::map<int64_t, int64_t> entries;
  int64_t next_code = 0;

  auto operator<=>(const SequentialState&) const = default;
};

struct RecordedCall {
  // Readings of a clock that all threads share.
  uint64_t start;
  uint64_t end;
  // Applies the call to a state, and tells whether that gives the reply that the server gave.
  std::function<bool(SequentialState&)> replay;
};

// Each thread's calls, in its own order.
using History = std::vector<std::vector<RecordedCall>>;

// True if some order explains every reply from an empty state, and puts no call before one that had
// ended when it started.
bool IsLinearizable(const History& history);

}  // namespace gpudict::testing
