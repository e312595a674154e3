// Export: one capture, sent at its reader's pace.
#pragma once

#include <grpcpp/support/server_callback.h>

#include "absl/container/flat_hash_map.h"
#include "absl/synchronization/mutex.h"
#include "server/rpc/intake.h"

namespace gpudict::server {

// Starts exports, and bounds the host memory that their captures hold. Thread-safe.
class Exports {
 public:
  explicit Exports(const Intake& intake) : intake_(intake) {}

  grpc::ServerWriteReactor<v1::ExportResponse>* Start(grpc::CallbackServerContext& context,
                                                      const v1::ExportRequest& request);

 private:
  class Stream;

  struct Reader {
    uint64_t bytes;
    absl::Time progress;
  };

  absl::Status Admit();
  void Note(grpc::CallbackServerContext& context, uint64_t bytes);
  void Forget(grpc::CallbackServerContext& context);

  const Intake& intake_;
  absl::Mutex mutex_;
  absl::flat_hash_map<grpc::CallbackServerContext*, Reader> readers_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace gpudict::server
