#include "server/rpc/export_stream.h"

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "core/dictionary/capture.h"
#include "server/rpc/reply.h"
#include "server/wire/pieces.h"

namespace gpudict::server {
namespace {

absl::StatusOr<SortBy> ReadSortBy(v1::SortBy sort_by, const Entry& entry) {
  if (sort_by == v1::SORT_BY_UNSPECIFIED) return SortBy::kNothing;
  if (sort_by == v1::SORT_BY_KEY) return SortBy::kKey;
  if (sort_by != v1::SORT_BY_VALUE)
    return Error(reason::kInvalidRequest, "sort by key or by value");
  const std::optional<Type>& type = entry.options().value_type;
  if (type && type->dimension == 0) return SortBy::kValue;
  return Error(reason::kUnsupportedOperation,
               absl::StrCat("'", entry.name, "' has no values that can be sorted; sort by key"));
}

absl::StatusOr<std::optional<ColumnView>> ReadBound(const Engine& engine, Input& bound, Type type) {
  if (bound.is_blank()) return std::nullopt;
  GPUDICT_RETURN_IF_ERROR(bound.Resolve(engine.device(), engine.meter(), type));
  if (bound.column()->rows != 1) {
    return Error(reason::kInvalidRequest, "each end of a key range is one key, or left out");
  }
  GPUDICT_RETURN_IF_ERROR(CheckNoNulls(*bound.column(), kKeys));
  return bound.column()->view();
}

}  // namespace

class Exports::Stream final : public grpc::ServerWriteReactor<v1::ExportResponse> {
 public:
  Stream(Exports& exports, grpc::CallbackServerContext& context, const v1::ExportRequest& request)
      : exports_(exports), context_(context), request_(request) {}

  void Start() {
    const Intake& intake = exports_.intake_;
    auto begun = intake.Begin(context_, request_, Right::kRead, false);
    if (!begun.ok()) return Finish(ToGrpc(begun.status()));
    Call& call = **begun;
    intake.Read(request_.from_key(), kKeys, call.keys, call);
    intake.Read(request_.to_key(), kKeys, call.values, call);
    call.command = [this](Database& database, Call& self) { return Capture(database, self); };
    call.finish = [this](const Call& self) {
      self.status.ok() ? StartWrite(&message_) : Finish(ToGrpc(self.status));
    };
    intake.engine().Submit(*std::move(begun));
  }

  void OnWriteDone(bool ok) override {
    if (!ok || pieces_.empty()) return Finish(ok ? grpc::Status::OK : grpc::Status::CANCELLED);
    exports_.Note(context_, pieces_.bytes());
    // In repeated fields, a byte can take five on the wire.
    const Pieces::Piece piece = pieces_.Next(request_.plain() ? 512 << 10 : 2 << 20);
    message_.Clear();
    WriteColumn(piece.keys, request_.plain(), *message_.mutable_keys());
    if (piece.values) WriteColumn(piece.values, request_.plain(), *message_.mutable_values());
    StartWrite(&message_);
  }

  void OnDone() override {
    exports_.Forget(context_);
    delete this;
  }

 private:
  absl::Status Capture(const Database& database, Call& call) {
    GPUDICT_ASSIGN_OR_RETURN(const Entry* entry, call.Open(database));
    const Engine& engine = exports_.intake_.engine();
    const Type key_type = entry->options().key_type;
    CaptureOptions options{.descending = request_.descending()};
    GPUDICT_ASSIGN_OR_RETURN(options.sort_by, ReadSortBy(request_.sort_by(), *entry));
    GPUDICT_ASSIGN_OR_RETURN(options.from_key, ReadBound(engine, call.keys, key_type));
    GPUDICT_ASSIGN_OR_RETURN(options.to_key, ReadBound(engine, call.values, key_type));
    if (request_.has_limit()) options.limit = request_.limit();
    GPUDICT_RETURN_IF_ERROR(exports_.Admit());

    GPUDICT_ASSIGN_OR_RETURN(std::vector<Entries> entries,
                             gpudict::Capture(entry->dictionary->entries(), options));
    pieces_ = Pieces(std::move(entries));
    exports_.Note(context_, pieces_.bytes());
    entry->Describe(*message_.mutable_info());
    message_.set_rows(pieces_.rows());
    return absl::OkStatus();
  }

  Exports& exports_;
  grpc::CallbackServerContext& context_;
  const v1::ExportRequest& request_;
  Pieces pieces_;
  v1::ExportResponse message_;
};

grpc::ServerWriteReactor<v1::ExportResponse>* Exports::Start(grpc::CallbackServerContext& context,
                                                             const v1::ExportRequest& request) {
  auto* stream = new Stream(*this, context, request);
  stream->Start();
  return stream;
}

// A few exports of any size may run, so that one slow reader holds up no one. Past that, they
// share the limit on queued bytes, and a reader that has stalled loses its place.
absl::Status Exports::Admit() {
  constexpr size_t kAlwaysAllowed = 3;
  constexpr absl::Duration kStall = absl::Seconds(30);
  absl::MutexLock lock(mutex_);
  uint64_t bytes = 0;
  for (const auto& [context, reader] : readers_) bytes += reader.bytes;
  if (readers_.size() < kAlwaysAllowed || bytes < intake_.engine().meter().limit()) {
    return absl::OkStatus();
  }
  for (const auto& [context, reader] : readers_) {
    if (absl::Now() - reader.progress > kStall) context->TryCancel();
  }
  return Meter::Overloaded();
}

void Exports::Note(grpc::CallbackServerContext& context, uint64_t bytes) {
  absl::MutexLock lock(mutex_);
  readers_[&context] = {bytes, absl::Now()};
}

void Exports::Forget(grpc::CallbackServerContext& context) {
  absl::MutexLock lock(mutex_);
  readers_.erase(&context);
}

}  // namespace gpudict::server
