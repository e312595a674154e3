#include "client/cpp/shards/merged_export.h"

#include <algorithm>
#include <deque>
#include <functional>

#include "client/cpp/input.h"
#include "client/cpp/merge.h"
#include "client/cpp/shards/columns.h"
#include "client/cpp/shards/export_source.h"
#include "client/cpp/shards/parts.h"
#include "client/cpp/wire.h"
#include "common/background.h"

namespace gpudict::client::shards {
namespace {

// One more entry, of the largest size, still leaves a message under 4 MiB.
constexpr uint64_t kPieceBytes = 2 << 20;
// Enough at a time to share among threads.
constexpr uint64_t kMergeRows = 512 << 10;
constexpr size_t kMessagesInBatch = 4;

// While the reader takes one batch of messages, another thread makes the next.
class MergedExport final : public ExportReader {
 public:
  MergedExport(Cluster& cluster, v1::ExportRequest request, std::stop_token stop)
      : on_stop_(std::move(stop), [this] { stop_.request_stop(); }),
        call_(cluster, {.stop = stop_.get_token()}),
        request_(std::move(request)) {
    request_.set_plain(false);
  }

  ~MergedExport() override { stop_.request_stop(); }

  absl::StatusOr<bool> Read(v1::ExportResponse& message) override {
    message.Clear();
    if (sources_.empty()) {
      GPUDICT_RETURN_IF_ERROR(Begin(message));
      MakeAhead();
      return true;
    }
    if (due_.empty()) {
      if (!next_.valid()) return false;
      GPUDICT_ASSIGN_OR_RETURN(due_, next_.get());
      MakeAhead();
    }
    message = std::move(due_.front());
    due_.pop_front();
    return true;
  }

 private:
  using Batch = std::deque<v1::ExportResponse>;

  absl::Status Begin(v1::ExportResponse& header) {
    GPUDICT_RETURN_IF_ERROR(Wait(call_.Join()));
    while (true) {
      GPUDICT_ASSIGN_OR_RETURN(const bool agree, Open());
      if (agree) break;
      sources_.clear();
      GPUDICT_RETURN_IF_ERROR(Wait(Parts::AwaitAgreement(call_, request_.name())));
    }
    std::vector<const v1::DictionaryInfo*> parts;
    for (ExportSource& source : sources_) {
      source.ReadAhead();
      parts.push_back(&source.header().info());
      rows_left_ += source.header().rows();
    }
    if (request_.has_limit()) rows_left_ = std::min(rows_left_, request_.limit());
    *header.mutable_info() = SumOf(parts, call_.shards());
    header.set_rows(rows_left_);
    keys_.resize(sources_.size());
    values_.resize(sources_.size());
    runs_.resize(sources_.size());
    const Spec spec = FromWire(header.info()).spec;
    has_values_ = spec.value.has_value();
    has_strings_ =
        IsVariableWidth(spec.key.element) || IsVariableWidth(spec.value.value_or(spec.key).element);
    return absl::OkStatus();
  }

  // Whether all the shards are exporting the same dictionary.
  absl::StatusOr<bool> Open() {
    Legs ends(call_.shards());
    for (uint32_t shard = 0; shard < ends.size(); ++shard) {
      sources_.emplace_back(call_, shard, request_);
    }
    for (uint32_t shard = 0; shard < ends.size(); ++shard) {
      ends[shard].shard = shard;
      ends[shard].status = sources_[shard].ReadHeader();
    }
    absl::Status status = call_.Outcome(ends);
    const bool agree = std::ranges::all_of(sources_, [&](const ExportSource& source) {
      return source.header().info().instance() == sources_.front().header().info().instance();
    });
    if (!status.ok() && (agree || !IsAboutTheDictionary(status))) return status;
    return agree;
  }

  void MakeAhead() {
    if (rows_left_ == 0) return;
    const bool is_sorted = request_.sort_by() != v1::SORT_BY_UNSPECIFIED;
    next_ = std::async(is_sorted ? LaunchFor(rows_left_) : std::launch::deferred,
                       &MergedExport::MakeBatch, this, is_sorted);
  }

  // The shards' pieces end near each other, with a few rows between. Were those a batch, the reader
  // would be through it at once and wait for all of the next.
  absl::StatusOr<Batch> MakeBatch(bool is_sorted) {
    Batch batch;
    for (uint64_t bytes = 0; rows_left_ != 0 && bytes < kPieceBytes / 2;) {
      GPUDICT_ASSIGN_OR_RETURN(Batch more, !unsent_.empty() ? NextMessages()
                                           : is_sorted      ? Merge()
                                                            : TakeInTurn());
      for (v1::ExportResponse& message : more) {
        bytes += batch.emplace_back(std::move(message)).ByteSizeLong();
      }
    }
    return batch;
  }

  // The shards take turns, so that all keep sending.
  absl::StatusOr<Batch> TakeInTurn() {
    do {
      turn_ = (turn_ + 1) % sources_.size();
    } while (!sources_[turn_].has_more());
    GPUDICT_ASSIGN_OR_RETURN(ExportSource::Piece piece, sources_[turn_].Next());
    const uint64_t rows = piece.message.keys().rows();
    if (rows <= rows_left_ && piece.message.ByteSizeLong() <= kPieceBytes + 1024) {
      rows_left_ -= rows;
      return Batch{std::move(piece.message)};
    }
    GPUDICT_RETURN_IF_ERROR(piece.Unpack());
    keys_[0] = std::move(piece.entries.keys);
    values_[0] = std::move(piece.entries.values);
    places_.resize(rows);
    for (uint32_t row = 0; row < rows; ++row) places_[row] = {0, row};
    unsent_ = places_;
    return NextMessages();
  }

  // As far as can be told from the pieces that have been read.
  absl::StatusOr<Batch> Merge() {
    const bool by_value = request_.sort_by() == v1::SORT_BY_VALUE;
    for (uint32_t shard = 0; shard < sources_.size(); ++shard) {
      if (runs_[shard].next < runs_[shard].by.rows() || !sources_[shard].has_more()) continue;
      GPUDICT_ASSIGN_OR_RETURN(const ExportSource::Piece piece, sources_[shard].Next());
      keys_[shard] = piece.entries.keys;
      values_[shard] = piece.entries.values;
      runs_[shard] = {.by = by_value ? values_[shard] : keys_[shard],
                      .ties = by_value ? keys_[shard] : Column(),
                      .continues = sources_[shard].has_more()};
    }
    places_ = TakeInOrder(runs_, request_.descending(), std::min(rows_left_, kMergeRows));
    unsent_ = places_;
    return NextMessages();
  }

  Batch NextMessages() {
    unsent_ = unsent_.first(std::min<uint64_t>(unsent_.size(), rows_left_));
    std::vector<std::span<const Place>> cuts;
    while (!unsent_.empty() && cuts.size() < kMessagesInBatch) {
      const uint64_t rows = cuts.emplace_back(unsent_.first(RowsInMessage(unsent_))).size();
      unsent_ = unsent_.subspan(rows);
      rows_left_ -= rows;
    }
    Batch batch(cuts.size());
    std::vector<v1::Column*> columns;
    for (v1::ExportResponse& message : batch) columns.push_back(message.mutable_keys());
    for (v1::ExportResponse& message : batch) {
      if (has_values_) columns.push_back(message.mutable_values());
    }
    InParts(columns.size(), [&](size_t i) {
      *columns[i] = Gather(i < cuts.size() ? keys_ : values_, cuts[i % cuts.size()]);
    });
    return batch;
  }

  uint64_t RowsInMessage(std::span<const Place> places) const {
    const auto bytes_of = [this](Place place) {
      return WireBytes(keys_[place.part], place.row, 1) +
             (has_values_ ? WireBytes(values_[place.part], place.row, 1) : 0);
    };
    if (!has_strings_) {
      return std::clamp<uint64_t>(kPieceBytes / bytes_of(places.front()), 1, places.size());
    }
    uint64_t rows = 0;
    for (uint64_t bytes = 0; rows < places.size() && bytes < kPieceBytes; ++rows) {
      bytes += bytes_of(places[rows]);
    }
    return rows;
  }

  std::stop_source stop_;
  std::stop_callback<std::function<void()>> on_stop_;
  Call call_;
  v1::ExportRequest request_;
  bool has_values_ = false;
  bool has_strings_ = false;
  Batch due_;

  // These are for whichever thread makes `next_`. The first four have one for each shard: its
  // stream, the piece last taken from it, and that as a run.
  std::deque<ExportSource> sources_;
  std::vector<Column> keys_;
  std::vector<Column> values_;
  std::vector<SortedRun> runs_;
  uint64_t rows_left_ = 0;
  uint32_t turn_ = 0;
  std::vector<Place> places_;
  // Those of them that are in no message yet.
  std::span<const Place> unsent_;
  std::future<absl::StatusOr<Batch>> next_;
};

}  // namespace

std::unique_ptr<ExportReader> MergeExports(Cluster& cluster, const v1::ExportRequest& request,
                                           std::stop_token stop) {
  return std::make_unique<MergedExport>(cluster, request, std::move(stop));
}

}  // namespace gpudict::client::shards
