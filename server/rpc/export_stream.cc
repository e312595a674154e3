#include "server/rpc/export_stream.h"

#include "absl/strings/str_cat.h"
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

class Stream final : public grpc::ServerWriteReactor<v1::ExportResponse> {
 public:
  Stream(Intake& intake, grpc::CallbackServerContext& context, const v1::ExportRequest& request)
      : intake_(intake), context_(context), request_(request) {}

  void Start() {
    auto begun = intake_.Begin(context_, request_, Right::kRead, false);
    if (!begun.ok()) return Finish(ToGrpc(begun.status()));
    Call& call = **begun;
    intake_.Read(request_.from_key(), kKeys, call.keys, call);
    intake_.Read(request_.to_key(), kKeys, call.values, call);
    call.command = [this](Database& database, Call& self) { return Capture(database, self); };
    call.finish = [this](const Call& self) {
      self.status.ok() ? StartWrite(&message_) : Finish(ToGrpc(self.status));
    };
    intake_.engine().Submit(*std::move(begun));
  }

  void OnWriteDone(bool ok) override {
    if (!ok || pieces_.empty()) return Finish(ok ? grpc::Status::OK : grpc::Status::CANCELLED);
    intake_.readers().Note(context_, {.captured_bytes = pieces_.bytes()});
    // In repeated fields, a byte can take five on the wire.
    const Pieces::Piece piece = pieces_.Next(request_.plain() ? 512 << 10 : 2 << 20);
    message_.Clear();
    WriteColumn(piece.keys, request_.plain(), *message_.mutable_keys());
    if (piece.values) WriteColumn(piece.values, request_.plain(), *message_.mutable_values());
    StartWrite(&message_);
  }

  void OnDone() override {
    intake_.readers().Forget(context_);
    delete this;
  }

 private:
  absl::Status Capture(const Database& database, Call& call) {
    GPUDICT_ASSIGN_OR_RETURN(const Entry* entry, call.Open(database));
    const Engine& engine = intake_.engine();
    const Type key_type = entry->options().key_type;
    CaptureOptions options{.descending = request_.descending()};
    GPUDICT_ASSIGN_OR_RETURN(options.sort_by, ReadSortBy(request_.sort_by(), *entry));
    GPUDICT_ASSIGN_OR_RETURN(options.from_key, ReadBound(engine, call.keys, key_type));
    GPUDICT_ASSIGN_OR_RETURN(options.to_key, ReadBound(engine, call.values, key_type));
    const std::optional<Type>& value_type = entry->options().value_type;
    if (request_.plain() && value_type && value_type->is_float() &&
        value_type->dimension > 500'000) {
      return Error(reason::kInvalidRequest,
                   "in the plain form one of these vectors passes 4 MiB; ask for the packed form");
    }
    if (request_.has_limit()) options.limit = request_.limit();
    GPUDICT_RETURN_IF_ERROR(intake_.readers().AdmitCapture(engine.meter().limit()));

    GPUDICT_ASSIGN_OR_RETURN(std::vector<Entries> entries,
                             gpudict::Capture(entry->dictionary->entries(), options));
    pieces_ = Pieces(std::move(entries));
    intake_.readers().Note(context_, {.captured_bytes = pieces_.bytes()});
    entry->Describe(*message_.mutable_info());
    message_.set_rows(pieces_.rows());
    return absl::OkStatus();
  }

  Intake& intake_;
  grpc::CallbackServerContext& context_;
  const v1::ExportRequest& request_;
  Pieces pieces_;
  v1::ExportResponse message_;
};

}  // namespace

grpc::ServerWriteReactor<v1::ExportResponse>* StartExport(Intake& intake,
                                                          grpc::CallbackServerContext& context,
                                                          const v1::ExportRequest& request) {
  auto* stream = new Stream(intake, context, request);
  stream->Start();
  return stream;
}

}  // namespace gpudict::server
