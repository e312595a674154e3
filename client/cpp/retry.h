// When to send a call again, and for how long.
#pragma once

#include <chrono>
#include <optional>

#include "absl/status/status.h"
#include "absl/time/time.h"

namespace gpudict::client {

// Whether the same call may succeed after a pause.
bool IsTransient(const absl::Status& status);

class Backoff {
 public:
  explicit Backoff(absl::Duration patience) : patience_(patience) {}

  // Sleeps, longer each time, and returns OK; or gives `failure`, if patience has run out.
  absl::Status Pause(const absl::Status& failure);
  // Restores full patience, after a success.
  void Reset() { first_failure_.reset(); }

 private:
  absl::Duration patience_;
  absl::Duration pause_;
  std::optional<std::chrono::steady_clock::time_point> first_failure_;
};

}  // namespace gpudict::client
