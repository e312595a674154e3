#include "client/cpp/retry.h"

#include <algorithm>
#include <random>

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "client/cpp/error.h"

namespace gpudict::client {
namespace {

constexpr absl::Duration kFirstPause = absl::Milliseconds(5);
constexpr absl::Duration kLongestPause = absl::Milliseconds(500);

}  // namespace

bool IsTransient(const absl::Status& status) {
  const ErrorReason reason = ReasonOf(status);
  // CANCELLED is what gRPC gives the calls that a stopping server has not yet taken.
  return absl::IsUnavailable(status) || absl::IsCancelled(status) ||
         reason == ErrorReason::kOverloaded || reason == ErrorReason::kWriterGap;
}

absl::Status Backoff::Pause(const absl::Status& failure) {
  const auto now = std::chrono::steady_clock::now();
  if (!first_failure_) {
    first_failure_ = now;
    pause_ = kFirstPause;
  }
  const absl::Duration left = patience_ - absl::FromChrono(now - *first_failure_);
  if (left <= absl::ZeroDuration()) {
    return MakeError(failure.code(), ReasonOf(failure),
                     absl::StrCat("gave up after trying for ", absl::FormatDuration(patience_),
                                  ": ", failure.message()));
  }
  // Jitter keeps clients that failed together from returning together.
  std::random_device random;
  absl::SleepFor(std::min(left, pause_ * std::uniform_real_distribution(0.5, 1.0)(random)));
  pause_ = std::min(2 * pause_, kLongestPause);
  return absl::OkStatus();
}

}  // namespace gpudict::client
