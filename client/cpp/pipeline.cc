#include "client/cpp/pipeline.h"

#include <algorithm>
#include <deque>
#include <optional>

#include "client/cpp/error.h"
#include "client/cpp/input.h"
#include "client/cpp/retry.h"
#include "common/status_macros.h"

namespace gpudict::client::internal {
namespace {

class Pipeline {
 public:
  using Make = absl::FunctionRef<Exchange(const Entries&, Loan&)>;
  using Take = absl::FunctionRef<absl::Status(Message&, uint64_t)>;

  Pipeline(Transport& transport, const std::string& method, const Job& job, Make make)
      : transport_(transport),
        options_(transport.options()),
        method_(method),
        job_(job),
        make_(make),
        // A stalled connection can hold lent memory past any deadline.
        loan_(options_.call_timeout == absl::InfiniteDuration() ? Loan::Mode::kShare
                                                                : Loan::Mode::kCopy),
        queue_(transport),
        backoff_(options_.retry_for),
        window_(FullWindow()),
        row_limit_(RowLimit(job.reply_bytes_per_row)) {}

  absl::Status Run(Take take) {
    do {
      Send();
      Call& oldest = calls_.front();
      if (const absl::Status status = queue_.Wait(*oldest.attempt); !status.ok()) {
        GPUDICT_RETURN_IF_ERROR(Recover(status));
        continue;
      }
      if (oldest.rows > 0 && next_row_ < job_.input.keys.rows()) {
        row_limit_ = std::min(2 * row_limit_,
                              RowLimit(oldest.exchange.response->ByteSizeLong() / oldest.rows));
      }
      GPUDICT_RETURN_IF_ERROR(take(*oldest.exchange.response, oldest.rows));
      calls_.pop_front();
      window_ = std::min(window_ + 1, FullWindow());
      backoff_.Reset();
    } while (!calls_.empty() || !all_cut_);
    if (writer_) transport_.writers().Return(*std::move(writer_));
    return absl::OkStatus();
  }

 private:
  struct Call {
    uint64_t first = 0;
    uint64_t rows = 0;
    Exchange exchange;
    // Null until it is sent.
    CallQueue::AttemptPtr attempt;
  };

  // One call on the wire of each connection, and one at the server.
  size_t FullWindow() const { return 2 * static_cast<size_t>(options_.connections); }

  uint64_t RowLimit(uint64_t reply_bytes_per_row) const {
    return std::clamp<uint64_t>(options_.call_bytes / std::max<uint64_t>(reply_bytes_per_row, 1), 1,
                                options_.call_rows);
  }

  void Send() {
    for (size_t i = 0; i < window_ && (i < calls_.size() || !all_cut_); ++i) {
      if (i == calls_.size()) Cut();
      Call& call = calls_[i];
      if (call.attempt) continue;
      if (writer_) call.exchange.writer->set_acknowledged(writer_->last_sequence - calls_.size());
      call.attempt = queue_.Start(method_, *call.exchange.request, *call.exchange.response,
                                  options_.call_timeout);
    }
  }

  void Cut() {
    const Entries& input = job_.input;
    const uint64_t rows = RowsWithin(input, next_row_, row_limit_, options_.call_bytes);
    Exchange exchange =
        make_({input.keys.Slice(next_row_, rows), input.values.Slice(next_row_, rows)}, loan_);
    if (exchange.writer != nullptr) {
      if (!writer_) writer_ = transport_.writers().Take();
      exchange.writer->set_id(writer_->id);
      exchange.writer->set_sequence(++writer_->last_sequence);
      exchange.writer->set_instance(job_.instance);
    }
    calls_.push_back({.first = next_row_, .rows = rows, .exchange = std::move(exchange)});
    next_row_ += rows;
    all_cut_ = next_row_ == input.keys.rows();
  }

  // OK if the job can go on after the oldest call failed with `failure`.
  absl::Status Recover(const absl::Status& failure) {
    const Call& oldest = calls_.front();
    const ErrorReason reason = ReasonOf(failure);
    // Later writes would only wait at the server, taking room that the oldest needs.
    for (Call& call : calls_) call.attempt.reset();
    window_ = 1;

    if (reason == ErrorReason::kReplyTooLarge && oldest.rows > 1) {
      row_limit_ = oldest.rows / 2;
      CutAgain();
      return absl::OkStatus();
    }
    // This call was refused, but the reply was lost. Under a new writer it shows the cause.
    if (reason == ErrorReason::kWriterCancelled) {
      CutAgain();
      return backoff_.Pause(failure);
    }
    const absl::Status status = IsTransient(failure) ? backoff_.Pause(failure) : failure;
    if (writer_ && (absl::IsUnavailable(status) || absl::IsCancelled(status) ||
                    absl::IsDeadlineExceeded(status))) {
      return MakeError(
          status.code(), reason,
          absl::StrCat(status.message(), "; the write may or may not have been applied"));
    }
    return ShiftRow(status, oldest.first);
  }

  // Starts over from the oldest call's first row, under a new writer if this is a write.
  void CutAgain() {
    next_row_ = calls_.front().first;
    all_cut_ = false;
    calls_.clear();
    if (writer_) writer_.emplace();
  }

  Transport& transport_;
  const Options& options_;
  const std::string& method_;
  const Job& job_;
  Make make_;
  // These three must be destroyed from the last to the first.
  Loan loan_;
  CallQueue queue_;
  std::deque<Call> calls_;
  Backoff backoff_;
  std::optional<Writer> writer_;
  size_t window_;
  uint64_t row_limit_;
  uint64_t next_row_ = 0;
  bool all_cut_ = false;
};

}  // namespace

absl::Status RunJob(Transport& transport, const std::string& method, const Job& job,
                    Pipeline::Make make, Pipeline::Take take) {
  return Pipeline(transport, method, job, make).Run(take);
}

}  // namespace gpudict::client::internal
