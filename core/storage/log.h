// Makes appended records durable in groups.
#pragma once

#include <atomic>
#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <thread>
#include <variant>
#include <vector>

#include "absl/base/thread_annotations.h"
#include "absl/functional/any_invocable.h"
#include "absl/status/status.h"
#include "absl/strings/cord.h"
#include "absl/synchronization/mutex.h"
#include "core/storage/directory.h"
#include "core/storage/segment.h"

namespace gpudict::storage {

// A few like threads each take whichever job is open: writing what has queued up, syncing what has
// been written, or running the callbacks of a finished sync. So a lone record passes through one
// thread, and under load the three overlap. Thread-safe.
class Log {
 public:
  using Callback = absl::AnyInvocable<void(absl::Status) &&>;

  Log(Directory directory, Segment tail, uint64_t last_position,
      std::function<void(const absl::Status&)> on_failure);
  ~Log();

  uint64_t Append(absl::Cord record);
  // Later records go to `next`, a partial file that is published once earlier ones are durable.
  void ContinueIn(Segment next);

  uint64_t last_position() const { return appended_; }
  void WhenDurable(uint64_t position, Callback done);
  // Waits until the records and segments given so far are durable.
  absl::Status Drain();

  // Stops all writing for good. Returns the error that callers get from now on.
  absl::Status Fail(const absl::Status& cause) ABSL_LOCKS_EXCLUDED(mutex_);
  absl::Status status() const;

 private:
  using Waiters = std::multimap<uint64_t, Callback>;

  bool CanWrite() const ABSL_SHARED_LOCKS_REQUIRED(mutex_);
  bool CanSync() const ABSL_SHARED_LOCKS_REQUIRED(mutex_);
  bool CanSwitch() const ABSL_SHARED_LOCKS_REQUIRED(mutex_);
  bool Idle() const ABSL_SHARED_LOCKS_REQUIRED(mutex_);
  bool NeedsWorker() const ABSL_SHARED_LOCKS_REQUIRED(mutex_);

  void Work();
  // These release the mutex while they use the disk. A job that fails is never marked as over.
  absl::Status WriteGroup() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  absl::Status SyncGroup() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  absl::Status SwitchSegment() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  const Directory directory_;
  const std::function<void(const absl::Status&)> on_failure_;
  // Its header belongs to the thread that syncs or switches.
  Segment segment_;

  mutable absl::Mutex mutex_;
  std::deque<std::variant<absl::Cord, Segment>> queue_ ABSL_GUARDED_BY(mutex_);
  Waiters waiters_ ABSL_GUARDED_BY(mutex_);
  // Positions. The atomic ones change under the mutex too.
  std::atomic<uint64_t> appended_;
  uint64_t written_ ABSL_GUARDED_BY(mutex_);
  std::atomic<uint64_t> durable_;
  // The segment's header as it will be once all that is written is synced.
  FileHeader written_header_ ABSL_GUARDED_BY(mutex_);
  int pending_segments_ ABSL_GUARDED_BY(mutex_) = 0;
  bool writing_ ABSL_GUARDED_BY(mutex_) = false;
  bool syncing_ ABSL_GUARDED_BY(mutex_) = false;
  bool closing_ ABSL_GUARDED_BY(mutex_) = false;
  // Work stops at `broken_`; `failure_` follows once `on_failure_` has run.
  bool broken_ ABSL_GUARDED_BY(mutex_) = false;
  absl::Status failure_ ABSL_GUARDED_BY(mutex_);

  std::vector<std::jthread> workers_;
};

}  // namespace gpudict::storage
