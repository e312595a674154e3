#include "server/gateway/export_relay.h"

#include <thread>

#include "client/cpp/shards/merged_export.h"
#include "server/rpc/export.h"
#include "server/rpc/reply.h"
#include "server/wire/packed.h"

namespace gpudict::server {
namespace {

// What an export holds for each shard, and again for its reader.
constexpr uint64_t kBufferBytes = 12 << 20;

// Merging keeps a core busy, so each has a thread. Memory limits how many there are.
class ExportRelay final : public grpc::ServerWriteReactor<v1::ExportResponse> {
 public:
  ExportRelay(Relay& relay, grpc::CallbackServerContext& context, const v1::ExportRequest& request)
      : relay_(relay), context_(context), request_(request) {
    absl::Status status = relay.Admit(context, kRightFor<v1::ExportRequest>, false);
    if (status.ok()) status = CheckNoSpans(request);
    if (status.ok()) status = relay.readers().AdmitCapture(relay.meter().limit());
    if (!status.ok()) {
      Report(status);
      Finish(ToGrpc(status));
      return;
    }
    NoteProgress();
    std::thread([this] {
      const absl::Status end = Run();
      AwaitWrite().IgnoreError();
      Finish(ToGrpc(end));
    }).detach();
  }

  void OnWriteDone(bool ok) override {
    absl::MutexLock lock(mutex_);
    is_broken_ |= !ok;
    is_idle_ = true;
  }

  void OnCancel() override { stop_.request_stop(); }

  void OnDone() override {
    relay_.readers().Forget(context_);
    delete this;
  }

 private:
  absl::Status Run() {
    const auto reader = shards::MergeExports(relay_.cluster(), request_, stop_.get_token());
    v1::ExportResponse message;
    absl::Status begun = FromShards(reader->Read(message).status());
    if (begun.ok() && request_.plain()) begun = CheckPlainExport(message.info().spec());
    Report(begun);
    GPUDICT_RETURN_IF_ERROR(begun);
    GPUDICT_RETURN_IF_ERROR(Write(message));
    while (true) {
      const absl::StatusOr<bool> more = reader->Read(message);
      if (!more.ok() || !*more) return FromShards(more.status());
      GPUDICT_RETURN_IF_ERROR(request_.plain() ? WriteAsPlain(message) : Write(message));
    }
  }

  absl::Status WriteAsPlain(v1::ExportResponse& message) {
    std::vector<Entries> entries(1);
    GPUDICT_ASSIGN_OR_RETURN(entries[0].keys, ReadPacked(relay_.host(), message.keys(), kKeys));
    if (message.has_values()) {
      GPUDICT_ASSIGN_OR_RETURN(entries[0].values,
                               ReadPacked(relay_.host(), message.values(), kValues));
    }
    for (Pieces pieces(std::move(entries)); !pieces.empty();) {
      WritePiece(pieces.Next(kPlainPieceBytes), true, message);
      GPUDICT_RETURN_IF_ERROR(Write(message));
    }
    return absl::OkStatus();
  }

  // Takes the message, and returns while it is being sent.
  absl::Status Write(v1::ExportResponse& message) {
    GPUDICT_RETURN_IF_ERROR(AwaitWrite());
    NoteProgress();
    sending_.Swap(&message);
    {
      absl::MutexLock lock(mutex_);
      is_idle_ = false;
    }
    StartWrite(&sending_);
    return absl::OkStatus();
  }

  absl::Status AwaitWrite() {
    absl::MutexLock lock(mutex_, absl::Condition(&is_idle_));
    return is_broken_ ? absl::CancelledError() : absl::OkStatus();
  }

  void NoteProgress() {
    relay_.readers().Note(context_,
                          {.captured_bytes = kBufferBytes * (relay_.cluster().size() + 1)});
  }

  void Report(const absl::Status& status) const {
    relay_.observer().OnCall(MethodOf<v1::ExportRequest>(), 0, status,
                             {.queue = CallTimes::Clock::now() - start_});
  }

  Relay& relay_;
  grpc::CallbackServerContext& context_;
  const v1::ExportRequest& request_;
  const CallTimes::Clock::time_point start_ = CallTimes::Clock::now();
  std::stop_source stop_;
  v1::ExportResponse sending_;
  absl::Mutex mutex_;
  bool is_idle_ ABSL_GUARDED_BY(mutex_) = true;
  bool is_broken_ ABSL_GUARDED_BY(mutex_) = false;
};

}  // namespace

grpc::ServerWriteReactor<v1::ExportResponse>* RelayExport(Relay& relay,
                                                          grpc::CallbackServerContext& context,
                                                          const v1::ExportRequest& request) {
  return new ExportRelay(relay, context, request);
}

}  // namespace gpudict::server
