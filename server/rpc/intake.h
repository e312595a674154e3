// What every handler does before the engine gets a call.
#pragma once

#include <grpcpp/server_context.h>

#include <memory>

#include "gpudict/v1/service.pb.h"
#include "server/engine/engine.h"
#include "server/rpc/access.h"
#include "server/rpc/readers.h"

namespace gpudict::server {

class Intake {
 public:
  Intake(Engine& engine, const Access& access) : engine_(engine), access_(access) {}

  Engine& engine() const { return engine_; }
  Readers& readers() { return readers_; }

  absl::Status Admit(const grpc::CallbackServerContext& context, Right right, bool has_rows);

  // An error here is no refusal: the call never took its place among its writer's.
  template <typename Request>
  absl::StatusOr<std::unique_ptr<Call>> Begin(const grpc::CallbackServerContext& context,
                                              const Request& request, Right right, bool has_rows) {
    GPUDICT_RETURN_IF_ERROR(Admit(context, right, has_rows));
    auto call = std::make_unique<Call>();
    if constexpr (requires { request.name(); }) call->name = request.name();
    if constexpr (requires { request.writer(); }) {
      GPUDICT_ASSIGN_OR_RETURN(call->ticket, ReadTicket(request.writer()));
    }
    call->is_abandoned = [&context] { return IsAbandoned(context); };
    return call;
  }

  // A bad column becomes the call's status.
  void Read(const v1::Column& wire, Role role, Input& input, Call& call) const;

 private:
  static absl::StatusOr<Ticket> ReadTicket(const v1::Writer& writer);
  static bool IsAbandoned(const grpc::CallbackServerContext& context);

  Engine& engine_;
  const Access& access_;
  Readers readers_;
};

}  // namespace gpudict::server
