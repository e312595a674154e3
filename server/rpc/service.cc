#include "server/rpc/service.h"

#include "gpudict/v1/service.grpc.pb.h"
#include "server/engine/commands.h"
#include "server/engine/stateless.h"
#include "server/rpc/export_stream.h"
#include "server/rpc/reply.h"
#include "server/wire/packed.h"

namespace gpudict::server {
namespace {

using Context = grpc::CallbackServerContext;
using Reactor = grpc::ServerUnaryReactor;

// Puts a row call's outcome in whichever of these fields its reply has.
template <typename Response>
void Fill(const Call& call, Response& response) {
  if constexpr (requires { response.inserted(); }) response.set_inserted(call.count);
  if constexpr (requires { response.erased(); }) response.set_erased(call.count);
  if constexpr (requires { response.instance(); }) response.set_instance(call.instance);
  if (!call.result) return;
  const bool plain = call.keys.is_plain();
  if constexpr (requires { response.bitmap(); }) {
    const uint8_t* found = call.result.column->data.as<uint8_t>() + call.result.first;
    plain ? response.mutable_found()->Assign(found, found + call.result.rows)
          : response.set_bitmap(PackBits(found, call.result.rows));
  } else if constexpr (requires { response.indices(); }) {
    WriteColumn(call.result, plain, *response.mutable_dictionaries());
    WriteColumn(call.second_result, plain, *response.mutable_indices());
  } else if constexpr (requires { response.keys(); }) {
    WriteColumn(call.result, plain, *response.mutable_keys());
    if constexpr (requires { response.values(); }) {
      if (call.second_result) WriteColumn(call.second_result, plain, *response.mutable_values());
    }
  } else if constexpr (requires { response.values(); }) {
    WriteColumn(call.result, plain, *response.mutable_values());
  } else if constexpr (requires { response.codes(); }) {
    WriteColumn(call.result, plain, *response.mutable_codes());
  }
}

// Counts a reply's memory until gRPC has sent it.
class Reply final : public Reactor {
 public:
  Reply(Intake& intake, Context& context) : intake_(intake), context_(context) {}

  void Send(const Call& call, const google::protobuf::Message& response) {
    const uint64_t shared = call.result.bytes() + call.second_result.bytes();
    const bool is_copied = call.keys.is_plain() || shared < kLeastSharedBytes;
    // Shared results are counted already. A copy is there as a message and again serialised.
    const uint64_t copied = is_copied ? 2 * std::max(shared, response.ByteSizeLong()) : 0;
    charge_ = intake_.engine().meter().Charge(copied);
    intake_.readers().Note(context_, {.reply_bytes = std::max(shared, copied)});
    Finish(ToGrpc(call.status));
  }

  void OnDone() override {
    intake_.readers().Forget(context_);
    delete this;
  }

 private:
  Intake& intake_;
  Context& context_;
  std::shared_ptr<void> charge_;
};

absl::StatusOr<Operation> OperationOf(v1::Reduction reduction) {
  if (reduction == v1::REDUCTION_SUM) return Operation::kSum;
  if (reduction == v1::REDUCTION_MIN) return Operation::kMin;
  if (reduction == v1::REDUCTION_MAX) return Operation::kMax;
  return Error(reason::kInvalidRequest, "Accumulate needs a reduction: sum, min or max");
}

class Service final : public v1::DictionaryService::CallbackService {
 public:
  Service(Engine& engine, const Access& access) : intake_(engine, access) {}

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a name.
#define GPUDICT_HANDLER(Rpc)                                                                   \
  Reactor* Rpc(Context* context, const v1::Rpc##Request* request, v1::Rpc##Response* response) \
      override
  // NOLINTEND(bugprone-macro-parentheses)

  GPUDICT_HANDLER(Create) { return Command(*context, *request, *response, Right::kWrite); }
  GPUDICT_HANDLER(Drop) { return Command(*context, *request, *response, Right::kWrite); }
  GPUDICT_HANDLER(Clear) { return Command(*context, *request, *response, Right::kWrite); }
  GPUDICT_HANDLER(Freeze) { return Command(*context, *request, *response, Right::kWrite); }
  GPUDICT_HANDLER(Rename) { return Command(*context, *request, *response, Right::kWrite); }
  GPUDICT_HANDLER(Rehash) { return Command(*context, *request, *response, Right::kWrite); }
  GPUDICT_HANDLER(List) { return Command(*context, *request, *response, Right::kRead); }
  GPUDICT_HANDLER(Info) { return Command(*context, *request, *response, Right::kRead); }

  GPUDICT_HANDLER(Insert) { return Rows(*context, *request, *response, Operation::kInsert); }
  GPUDICT_HANDLER(Upsert) { return Rows(*context, *request, *response, Operation::kUpsert); }
  GPUDICT_HANDLER(Erase) { return Rows(*context, *request, *response, Operation::kErase); }
  GPUDICT_HANDLER(Encode) { return Rows(*context, *request, *response, Operation::kEncode); }
  GPUDICT_HANDLER(Import) { return Rows(*context, *request, *response, Operation::kImport); }
  GPUDICT_HANDLER(Find) { return Rows(*context, *request, *response, Operation::kFind); }
  GPUDICT_HANDLER(Contains) { return Rows(*context, *request, *response, Operation::kContains); }
  GPUDICT_HANDLER(Decode) { return Rows(*context, *request, *response, Operation::kDecode); }
  GPUDICT_HANDLER(Accumulate) {
    return Rows(*context, *request, *response, OperationOf(request->reduction()));
  }

  GPUDICT_HANDLER(Sort) {
    return Handle(*context, *request, *response, Right::kRead, [&](Call& call) {
      call.command = [this, request](Database& database, Call& self) {
        return RunSort(database.device, intake_.engine().meter(), self, request->descending());
      };
    });
  }

  GPUDICT_HANDLER(EncodeSegments) {
    return Handle(*context, *request, *response, Right::kRead, [&](Call& call) {
      call.command = [this, request, response](Database& database, Call& self) {
        return RunEncodeSegments(database.device, intake_.engine().meter(), self, *request,
                                 *response);
      };
    });
  }

  Reactor* Snapshot(Context* context, const v1::SnapshotRequest* /*request*/,
                    v1::SnapshotResponse* /*response*/) override {
    Reactor* reactor = context->DefaultReactor();
    const auto finish = [reactor](const absl::Status& status) { reactor->Finish(ToGrpc(status)); };
    const absl::Status admitted = intake_.Admit(*context, Right::kWrite, false);
    admitted.ok() ? intake_.engine().RequestSnapshot(finish) : finish(admitted);
    return reactor;
  }

  grpc::ServerWriteReactor<v1::ExportResponse>* Export(Context* context,
                                                       const v1::ExportRequest* request) override {
    return StartExport(intake_, *context, *request);
  }

#undef GPUDICT_HANDLER

 private:
  // `describe` says what the call is to do. Its columns and its reply are dealt with here.
  template <typename Request, typename Response>
  Reactor* Handle(Context& context, const Request& request, Response& response, Right right,
                  absl::FunctionRef<void(Call&)> describe) {
    constexpr bool kHasKeys = requires { request.keys(); };
    constexpr bool kHasCodes = requires { request.codes(); };
    auto* reactor = new Reply(intake_, context);
    auto begun = intake_.Begin(context, request, right, kHasKeys || kHasCodes);
    if (!begun.ok()) {
      reactor->Finish(ToGrpc(begun.status()));
      return reactor;
    }
    Call& call = **begun;
    describe(call);
    if constexpr (kHasKeys) intake_.Read(request.keys(), kKeys, call.keys, call);
    if constexpr (kHasCodes) {
      intake_.Read(request.codes(), kCodes, kHasKeys ? call.values : call.keys, call);
    }
    if constexpr (requires { request.values(); }) {
      intake_.Read(request.values(), kValues, call.values, call);
    }
    call.finish = [reactor, &response](const Call& self) {
      if (self.status.ok()) Fill(self, response);
      reactor->Send(self, response);
    };
    intake_.engine().Submit(*std::move(begun));
    return reactor;
  }

  template <typename Request, typename Response>
  Reactor* Command(Context& context, const Request& request, Response& response, Right right) {
    return Handle(context, request, response, right, [&](Call& call) {
      call.command = [&request, &response](Database& database, Call& self) {
        return Execute(database, self, request, response);
      };
    });
  }

  template <typename Request, typename Response>
  Reactor* Rows(Context& context, const Request& request, Response& response,
                const absl::StatusOr<Operation>& operation) {
    const Right right = operation.ok() && !IsWrite(*operation) ? Right::kRead : Right::kWrite;
    return Handle(context, request, response, right, [&](Call& call) {
      call.status = operation.status();
      if (operation.ok()) call.operation = *operation;
      if constexpr (requires { request.return_values(); }) {
        call.return_values = request.return_values();
      }
    });
  }

  Intake intake_;
};

}  // namespace

std::unique_ptr<grpc::Service> MakeService(Engine& engine, const Access& access) {
  return std::make_unique<Service>(engine, access);
}

}  // namespace gpudict::server
