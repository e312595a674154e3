#include "client/cli/jobs/pipeline.h"

#include <algorithm>
#include <atomic>
#include <deque>
#include <future>

namespace gpudict::cli {
namespace {

constexpr size_t kBatchesInFlight = 6;
constexpr int64_t kFirstRowLimit = 1 << 14;

// Whether a batch, and every batch before it, got past a point.
using Passed = std::shared_future<bool>;

Passed AlreadyPassed() {
  std::promise<bool> passed;
  passed.set_value(true);
  return passed.get_future();
}

// Each batch has a thread, which waits for the batch before it where order matters.
class Pipeline {
 public:
  Pipeline(const Job& job, Output* output, Console& console)
      : job_(job), output_(output), console_(console) {
    if (job.reply_row_bytes > 0) {
      row_limit_ = std::clamp<int64_t>(kBatchBytes / job.reply_row_bytes, 1, kFirstRowLimit);
    }
  }

  absl::Status Feed(const Source& source) {
    while (true) {
      GPUDICT_ASSIGN_OR_RETURN(const std::optional<Batch> batch, source());
      if (!batch) return absl::OkStatus();
      int64_t first = 0;
      do {
        GPUDICT_RETURN_IF_ERROR(Drain(kBatchesInFlight - 1));
        const int64_t left = batch->size() - first;
        const int64_t count = left / 2 <= row_limit_ ? left : row_limit_.load();
        GPUDICT_ASSIGN_OR_RETURN(Batch part,
                                 count == batch->size() ? *batch : batch->Part(first, count));
        Start(std::move(part));
        first += count;
      } while (first < batch->size());
    }
  }

  // Waits until at most `allowed` batches are in flight.
  absl::Status Drain(size_t allowed) {
    while (failure_.ok() && in_flight_.size() > allowed) {
      failure_ = in_flight_.front().get();
      in_flight_.pop_front();
    }
    return failure_;
  }

  uint64_t rows() const { return rows_; }

 private:
  void Start(Batch batch) {
    std::promise<bool> called;
    std::promise<bool> written;
    const Passed call_turn = std::exchange(last_called_, called.get_future());
    const Passed write_turn = std::exchange(last_written_, written.get_future());
    in_flight_.push_back(std::async(
        std::launch::async, [=, this, batch = std::move(batch), called = std::move(called),
                             written = std::move(written)]() mutable {
          Work work{std::move(batch)};
          absl::Status status = Guarded([&] { return Ask(work, call_turn); });
          called.set_value(status.ok());
          if (status.ok()) status = Guarded([&] { return Deliver(work, write_turn); });
          written.set_value(status.ok());
          return status;
        }));
  }

  absl::Status Ask(Work& work, const Passed& turn) {
    if (job_.prepare) GPUDICT_RETURN_IF_ERROR(work.batch.Locate(job_.prepare(work)));
    if (job_.calls_in_order && !turn.get()) return absl::AbortedError("an earlier batch failed");
    if (!job_.call) return absl::OkStatus();
    const absl::Status status = job_.call(work);
    if (status.ok() && job_.reply_row_bytes > 0) AdjustRowLimit(work);
    return client::RowOf(status) ? work.batch.Locate(status) : status;
  }

  absl::Status Deliver(Work& work, const Passed& turn) {
    if (job_.finish) GPUDICT_RETURN_IF_ERROR(work.batch.Locate(job_.finish(work)));
    work.requests.clear();
    work.replies.clear();
    std::string rendered;
    if (output_ != nullptr) {
      GPUDICT_ASSIGN_OR_RETURN(rendered, output_->Render(work.batch));
    }
    if (!turn.get()) return absl::AbortedError("an earlier batch failed");
    if (output_ != nullptr) GPUDICT_RETURN_IF_ERROR(output_->Write(work.batch, rendered));
    rows_ += work.batch.size();
    console_.Progress(job_.activity, rows_, work.batch.progress);
    return absl::OkStatus();
  }

  // A run of misses says little about the hits to come, so the job's guess stays the floor.
  void AdjustRowLimit(const Work& work) {
    const int64_t rows = work.batch.size();
    if (rows == 0) return;
    uint64_t bytes = 0;
    for (const client::Column& reply : work.replies) bytes += reply.bytes().size();
    const uint64_t row_bytes = std::max(bytes / rows, job_.reply_row_bytes);
    row_limit_ =
        std::clamp<int64_t>(kBatchBytes / row_bytes, 1, std::max(rows * 16, row_limit_.load()));
  }

  const Job& job_;
  Output* const output_;
  Console& console_;
  std::atomic<int64_t> row_limit_ = INT32_MAX;
  uint64_t rows_ = 0;
  Passed last_called_ = AlreadyPassed();
  Passed last_written_ = AlreadyPassed();
  absl::Status failure_;
  // Last, so that its threads have ended before the rest is destroyed.
  std::deque<std::future<absl::Status>> in_flight_;
};

}  // namespace

absl::StatusOr<uint64_t> Run(const Source& source, const Job& job, Output* output,
                             Console& console) {
  Pipeline pipeline(job, output, console);
  const absl::Status fed = pipeline.Feed(source);
  GPUDICT_RETURN_IF_ERROR(pipeline.Drain(0));
  GPUDICT_RETURN_IF_ERROR(fed);
  return pipeline.rows();
}

absl::StatusOr<uint64_t> Run(Scan& scan, const Job& job, Output* output, Console& console) {
  return Run([&] { return scan.Next(); }, job, output, console);
}

}  // namespace gpudict::cli
