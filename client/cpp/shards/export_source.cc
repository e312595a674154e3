#include "client/cpp/shards/export_source.h"

#include "client/cpp/shards/packed.h"
#include "client/cpp/wire.h"

namespace gpudict::client::shards {

absl::Status ExportSource::Piece::Unpack() {
  GPUDICT_ASSIGN_OR_RETURN(entries.keys, shards::Unpack(message.keys()));
  if (message.has_values()) {
    GPUDICT_ASSIGN_OR_RETURN(entries.values, shards::Unpack(message.values()));
  }
  message.Clear();
  return absl::OkStatus();
}

ExportSource::ExportSource(const Call& call, uint32_t shard, const v1::ExportRequest& request)
    : call_(call),
      shard_(shard),
      is_sorted_(request.sort_by() != v1::SORT_BY_UNSPECIFIED),
      reader_(call.cluster().shard(shard).Export(request, call.options().stop)) {}

absl::Status ExportSource::ReadHeader() {
  GPUDICT_RETURN_IF_ERROR(Read(header_));
  unread_ = header_.rows();
  return absl::OkStatus();
}

void ExportSource::ReadAhead() {
  if (has_more()) next_ = std::async(LaunchFor(unread_), &ExportSource::ReadPiece, this, unread_);
}

absl::StatusOr<ExportSource::Piece> ExportSource::Next() {
  GPUDICT_ASSIGN_OR_RETURN(Piece piece, next_.get());
  unread_ -= is_sorted_ ? piece.entries.keys.rows() : piece.message.keys().rows();
  ReadAhead();
  return piece;
}

absl::Status ExportSource::Read(v1::ExportResponse& message) {
  const absl::StatusOr<bool> more = reader_->Read(message);
  if (!more.ok()) return call_.cluster().Interpret(more.status(), call_.options().stop);
  return *more ? absl::OkStatus() : MalformedReply("an export ends early");
}

absl::StatusOr<ExportSource::Piece> ExportSource::ReadPiece(uint64_t most_rows) {
  Piece piece;
  const absl::Status status = Read(piece.message);
  if (!status.ok()) return call_.cluster().Blame(shard_, status);
  const uint64_t rows = piece.message.keys().rows();
  const uint64_t values = header_.info().spec().has_value_type() ? rows : 0;
  if (rows == 0 || rows > most_rows || piece.message.values().rows() != values) {
    return MalformedReply("an export has the wrong number of entries");
  }
  if (is_sorted_) GPUDICT_RETURN_IF_ERROR(piece.Unpack());
  return piece;
}

}  // namespace gpudict::client::shards
