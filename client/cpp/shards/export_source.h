// One shard's part of an export, read a piece ahead.
#pragma once

#include <future>
#include <memory>

#include "client/cpp/export.h"
#include "client/cpp/shards/cluster.h"
#include "gpudict/v1/service.pb.h"

namespace gpudict::client::shards {

// Work on so many rows is worth a thread.
inline std::launch LaunchFor(uint64_t rows) {
  return rows >= 1024 ? std::launch::async : std::launch::deferred;
}

// To destroy it without waiting for the shard, stop the call first.
class ExportSource {
 public:
  struct Piece {
    // Moves the rows from `message` to `entries`. Those of a sorted export come so.
    absl::Status Unpack();

    v1::ExportResponse message;
    Entries entries;
  };

  ExportSource(const Call& call, uint32_t shard, const v1::ExportRequest& request);

  // Before anything else.
  absl::Status ReadHeader();
  const v1::ExportResponse& header() const { return header_; }

  bool has_more() const { return unread_ != 0; }
  // Starts on the next piece, if there is one.
  void ReadAhead();
  // After ReadAhead, and only if it has more.
  absl::StatusOr<Piece> Next();

 private:
  absl::Status Read(v1::ExportResponse& message);
  absl::StatusOr<Piece> ReadPiece(uint64_t most_rows);

  const Call& call_;
  const uint32_t shard_;
  const bool is_sorted_;
  const std::unique_ptr<ExportReader> reader_;
  v1::ExportResponse header_;
  uint64_t unread_ = 0;
  std::future<absl::StatusOr<Piece>> next_;
};

}  // namespace gpudict::client::shards
