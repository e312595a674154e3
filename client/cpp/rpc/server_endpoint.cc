// One server as an Endpoint: chooses between shared memory, the stream and a unary call.
#include <atomic>
#include <utility>
#include <vector>

#include "client/cpp/endpoint.h"
#include "client/cpp/error.h"
#include "client/cpp/rpc/connections.h"
#include "client/cpp/rpc/export_call.h"
#include "client/cpp/rpc/method.h"
#include "client/cpp/rpc/operation_stream.h"
#include "client/cpp/shared/region_pool.h"
#include "client/cpp/shared/shared_call.h"
#include "client/cpp/shared/shared_export.h"
#include "common/background.h"
#include "common/status_macros.h"

namespace gpudict::client {
namespace {

class MessageExport final : public ExportReader {
 public:
  MessageExport(Connections& connections, const v1::ExportRequest& request, std::stop_token stop)
      : call_(connections, 4 << 20, std::move(stop)) {
    call_.Begin(call_.stub().Export(call_.context(), request));
  }

  absl::StatusOr<bool> Read(v1::ExportResponse& message) override { return call_.Read(message); }

 private:
  ExportCall<grpc::ClientReader<v1::ExportResponse>> call_;
};

constexpr uint64_t kStartAsideFrom = 1536 << 10;

// One gRPC call, or operation on a stream.
struct Leg {
  const Method& method;
  const Message& request;
  Message& response;
  CallOptions options;
  // On the connection.
  uint64_t bytes;
};

// An operation costs less than a call of its own, which a large one no longer notices.
bool SuitsStream(const Leg& leg) {
  constexpr uint64_t kLargeRead = 1 << 20;
  if (leg.method.operation == nullptr) return false;
  if (leg.method.writer == nullptr) return leg.bytes < kLargeRead;
  // A write that the stream refused for its reply's size would have cancelled its writer.
  const auto* insert = google::protobuf::DynamicCastMessage<v1::InsertRequest>(&leg.request);
  return leg.bytes < kBulkBytes && (insert == nullptr || !insert->return_values());
}

// The arguments of Start, which a call takes along when it has to go another way.
struct Errand {
  Leg LegWith(const Message& sent, uint64_t load) const {
    return {method, sent, response, options, load};
  }

  const Method& method;
  const Message& request;
  Message& response;
  CallOptions options;
  Endpoint::Done done;
  // Of the request and the likely reply.
  uint64_t bytes;
};
using ErrandPtr = std::unique_ptr<Errand>;

class ServerEndpoint final : public Endpoint {
 public:
  ServerEndpoint(const Options& options, const ServerSettings& settings,
                 std::unique_ptr<Connections> connections)
      : shared_from_bytes_(options.shared_from_bytes),
        connections_(std::move(connections)),
        streams_work_(options.merge_calls) {
    for (size_t i = 0; i < connections_->size(); ++i) {
      streams_.push_back(std::make_shared<OperationStream>(*connections_, i));
    }
    if (!options.shared_memory) return;
    regions_ = std::make_shared<RegionPool>(
        [this](uint64_t size, absl::Time deadline) {
          return Region::Open(*connections_, size, deadline);
        },
        options.max_shared_bytes);
    if (!settings.waits_for_regions) regions_->OpenAside();
  }

  ~ServerEndpoint() override {
    if (regions_ != nullptr) regions_->StopOpening();
    for (const std::shared_ptr<OperationStream>& stream : streams_) stream->Close();
  }

  void Start(const Message& request, Message& response, const CallOptions& options,
             Done done) override {
    auto errand =
        std::make_unique<Errand>(Method::Of(request), request, response, options, std::move(done),
                                 request.ByteSizeLong() + options.reply_bytes);
    if (regions_ != nullptr && errand->bytes >= shared_from_bytes_ &&
        !errand->method.request_columns.empty()) {
      if (auto call = SharedCall::Prepare(*regions_, request, options)) {
        return SendShared(std::move(errand), std::move(call));
      }
    }
    SendMessage(std::move(errand));
  }

  std::unique_ptr<ExportReader> Export(const v1::ExportRequest& request,
                                       std::stop_token stop) override {
    if (regions_ != nullptr && !request.plain()) {
      if (auto reader = StartSharedExport(*connections_, *regions_, request, stop)) return reader;
    }
    return std::make_unique<MessageExport>(*connections_, request, std::move(stop));
  }

  bool SharesMemory() const override { return regions_ != nullptr && regions_->IsUsable(); }

  std::shared_ptr<Region> AllocateShared(uint64_t size) override {
    return regions_ == nullptr ? nullptr : regions_->Allocate(size);
  }

 private:
  void SendShared(ErrandPtr errand, std::unique_ptr<SharedCall> call) {
    const Leg leg = errand->LegWith(call->request(), 0);
    const bool on_stream = call->IsReadInPlace();
    Send(leg, on_stream,
         [this, errand = std::move(errand),
          call = std::move(call)](const absl::Status& end) mutable {
           absl::Status status = call->Finish(end, errand->response);
           call.reset();
           if (ReasonOf(status) != ErrorReason::kRegionNotFound)
             return errand->done(std::move(status));
           SendMessage(std::move(errand));
         });
  }

  void SendMessage(ErrandPtr errand) {
    // A stalled connection can hold the caller's memory past any deadline.
    std::unique_ptr<Message> copy;
    if (errand->options.deadline != absl::InfiniteFuture()) {
      copy = CopyOf(errand->request);
      for (v1::Column* column : ColumnsOf(*copy, errand->method.request_columns)) OwnBytes(*column);
    }
    const Leg leg = errand->LegWith(copy ? *copy : errand->request, errand->bytes);
    Send(leg, SuitsStream(leg),
         [done = std::move(errand->done), copy = std::move(copy)](absl::Status status) mutable {
           done(std::move(status));
         });
  }

  void Send(const Leg& leg, bool on_stream, Done done) {
    Connections::Claim claim = connections_->Choose(leg.bytes);
    if (!on_stream || !streams_work_) {
      auto call = [this, leg, claim = std::move(claim), done = std::move(done)]() mutable {
        connections_->Call(std::move(claim), leg.method.path, leg.request, leg.response,
                           leg.options, std::move(done));
      };
      // gRPC writes on the thread that starts a call, which would fill one connection at a time.
      return leg.bytes < kStartAsideFrom ? call() : Background().Run(std::move(call));
    }
    OperationStream& stream = *streams_[claim.index()];
    stream.Start(leg.method, leg.request, leg.response, leg.options,
                 [this, leg, claim = std::optional(std::move(claim)),
                  done = std::move(done)](absl::Status status) mutable {
                   claim.reset();
                   const bool has_no_stream = absl::IsUnimplemented(status);
                   if (has_no_stream) streams_work_ = false;
                   if (has_no_stream || ReasonOf(status) == ErrorReason::kReplyTooLarge) {
                     return Send(leg, false, std::move(done));
                   }
                   done(std::move(status));
                 });
  }

  const uint64_t shared_from_bytes_;
  const std::unique_ptr<Connections> connections_;
  // One for each connection.
  std::vector<std::shared_ptr<OperationStream>> streams_;
  std::atomic<bool> streams_work_;
  // Null if shared memory is turned off.
  std::shared_ptr<RegionPool> regions_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Endpoint>> ConnectToServer(const Options& options,
                                                          const ServerSettings& settings) {
  GPUDICT_ASSIGN_OR_RETURN(std::unique_ptr<Connections> connections,
                           Connections::Open(options, settings));
  return std::make_unique<ServerEndpoint>(options, settings, std::move(connections));
}

}  // namespace gpudict::client
