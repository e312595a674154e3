#include "tests/durability/linearizability.h"

#include <algorithm>
#include <limits>
#include <set>
#include <utility>

namespace gpudict::testing {

bool IsLinearizable(const History& history) {
  // How many calls of each thread are placed, and the state that they leave.
  using Point = std::pair<std::vector<size_t>, SequentialState>;
  std::vector<Point> open = {{std::vector<size_t>(history.size()), {}}};
  std::set<Point> seen;
  while (!open.empty()) {
    const auto [placed, state] = std::move(open.back());
    open.pop_back();

    std::vector<size_t> unfinished;
    uint64_t first_end = std::numeric_limits<uint64_t>::max();
    for (size_t thread = 0; thread < history.size(); ++thread) {
      if (placed[thread] == history[thread].size()) continue;
      unfinished.push_back(thread);
      first_end = std::min(first_end, history[thread][placed[thread]].end);
    }
    if (unfinished.empty()) return true;

    for (const size_t thread : unfinished) {
      const RecordedCall& call = history[thread][placed[thread]];
      Point next = {placed, state};
      ++next.first[thread];
      if (call.start < first_end && call.replay(next.second) && seen.insert(next).second) {
        open.push_back(std::move(next));
      }
    }
  }
  return false;
}

}  // namespace gpudict::testing
