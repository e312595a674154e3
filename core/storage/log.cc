#include "core/storage/log.h"

#include <utility>

#include "absl/strings/str_cat.h"
#include "core/status.h"
#include "core/storage/record_writer.h"

namespace gpudict::storage {
namespace {

constexpr int kWorkers = 3;
// A long queue is written in parts, so that its start can be synced meanwhile.
constexpr uint64_t kGroupBytes = uint64_t{32} << 20;

template <typename Job>
auto Unlocked(absl::Mutex& mutex, Job job) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex) {
  mutex.unlock();
  auto result = job();
  mutex.lock();
  return result;
}

}  // namespace

Log::Log(Directory directory, Segment tail, uint64_t last_position,
         std::function<void(const absl::Status&)> on_failure)
    : directory_(std::move(directory)),
      on_failure_(std::move(on_failure)),
      segment_(std::move(tail)),
      appended_(last_position),
      written_(last_position),
      durable_(last_position),
      written_header_(segment_.header) {
  for (int i = 0; i < kWorkers; ++i) workers_.emplace_back([this] { Work(); });
}

Log::~Log() {
  {
    const absl::MutexLock lock(mutex_);
    closing_ = true;
  }
  workers_.clear();
  // Only the header is left to sync, and recovery does without it.
  if (!broken_) segment_.file->Sync().IgnoreError();
  for (auto& [position, done] : waiters_) {
    std::move(done)(Error(reason::kShuttingDown, "the store closed before the record was added"));
  }
}

uint64_t Log::Append(absl::Cord record) {
  const absl::MutexLock lock(mutex_);
  if (!broken_) queue_.emplace_back(std::move(record));
  return ++appended_;
}

void Log::ContinueIn(Segment next) {
  const absl::MutexLock lock(mutex_);
  queue_.emplace_back(std::move(next));
  ++pending_segments_;
}

void Log::WhenDurable(uint64_t position, Callback done) {
  absl::Status outcome;
  if (position > durable_) {
    const absl::MutexLock lock(mutex_);
    if (position > durable_) {
      if (failure_.ok()) {
        waiters_.emplace_hint(waiters_.end(), position, std::move(done));
        return;
      }
      outcome = failure_;
    }
  }
  std::move(done)(std::move(outcome));
}

absl::Status Log::Drain() {
  const auto drained = [this, position = last_position()]() ABSL_SHARED_LOCKS_REQUIRED(mutex_) {
    return !failure_.ok() || (durable_ >= position && pending_segments_ == 0);
  };
  const absl::MutexLock lock(mutex_, absl::Condition(&drained));
  return failure_;
}

absl::Status Log::Fail(const absl::Status& cause) {
  absl::Status failure =
      Error(reason::kStorageFailed,
            absl::StrCat(cause.message(), "; check the disk, then restart the server"));
  {
    const absl::MutexLock lock(mutex_);
    if (std::exchange(broken_, true)) return failure;
  }
  if (on_failure_) on_failure_(failure);
  Waiters waiters;
  {
    const absl::MutexLock lock(mutex_);
    failure_ = failure;
    waiters.swap(waiters_);
  }
  for (auto& [position, done] : waiters) std::move(done)(failure);
  return failure;
}

absl::Status Log::status() const {
  const absl::MutexLock lock(mutex_);
  return failure_;
}

bool Log::CanWrite() const {
  return !writing_ && !queue_.empty() && std::holds_alternative<absl::Cord>(queue_.front());
}

bool Log::CanSync() const { return !syncing_ && written_ > durable_; }

bool Log::CanSwitch() const {
  return Idle() && !queue_.empty() && std::holds_alternative<Segment>(queue_.front());
}

bool Log::Idle() const { return !writing_ && written_ == durable_; }

bool Log::NeedsWorker() const {
  return broken_ || CanSync() || CanWrite() || CanSwitch() || (closing_ && Idle());
}

void Log::Work() {
  absl::Status status;
  {
    const absl::MutexLock lock(mutex_);
    while (status.ok()) {
      mutex_.Await(absl::Condition(this, &Log::NeedsWorker));
      if (broken_) return;
      if (CanSync()) {
        status = SyncGroup();
      } else if (CanWrite()) {
        status = WriteGroup();
      } else if (CanSwitch()) {
        status = SwitchSegment();
      } else {
        return;
      }
    }
  }
  Fail(status).IgnoreError();
}

absl::Status Log::WriteGroup() {
  std::vector<absl::Cord> group;
  for (uint64_t bytes = 0; bytes < kGroupBytes && CanWrite(); queue_.pop_front()) {
    bytes += group.emplace_back(std::get<absl::Cord>(std::move(queue_.front()))).size();
  }
  writing_ = true;
  const uint64_t count = group.size();
  const FileHeader header = written_header_;
  const auto write = [&]() -> absl::StatusOr<uint64_t> {
    RecordWriter writer(*segment_.file, header);
    for (const absl::Cord& record : std::exchange(group, {})) {
      GPUDICT_RETURN_IF_ERROR(writer.Add(record));
    }
    GPUDICT_RETURN_IF_ERROR(writer.Flush());
    return writer.end();
  };
  GPUDICT_ASSIGN_OR_RETURN(const uint64_t end, Unlocked(mutex_, write));
  written_header_.synced_size = end;
  written_ += count;
  writing_ = false;
  return absl::OkStatus();
}

absl::Status Log::SyncGroup() {
  syncing_ = true;
  const uint64_t position = written_;
  const uint64_t size = written_header_.synced_size;
  GPUDICT_RETURN_IF_ERROR(Unlocked(mutex_, [&] { return segment_.Sync(size); }));
  // A write failed meanwhile, and the waiters have been told so.
  if (broken_) return absl::OkStatus();
  durable_ = position;
  syncing_ = false;

  std::vector<Callback> ready;
  while (!waiters_.empty() && waiters_.begin()->first <= position) {
    ready.push_back(std::move(waiters_.extract(waiters_.begin()).mapped()));
  }
  return Unlocked(mutex_, [&] {
    for (Callback& done : std::exchange(ready, {})) std::move(done)(absl::OkStatus());
    return absl::OkStatus();
  });
}

absl::Status Log::SwitchSegment() {
  // It stays queued until it is in use: after a failure others may still be allocating in it.
  Segment& next = std::get<Segment>(queue_.front());
  writing_ = true;
  // In this order a sealed segment always has a successor, so a missing one is noticed.
  GPUDICT_RETURN_IF_ERROR(Unlocked(mutex_, [&] {
    GPUDICT_RETURN_IF_ERROR(next.Publish(directory_));
    return segment_.Seal();
  }));
  segment_ = std::move(next);
  queue_.pop_front();
  written_header_ = segment_.header;
  --pending_segments_;
  writing_ = false;
  return absl::OkStatus();
}

}  // namespace gpudict::storage
