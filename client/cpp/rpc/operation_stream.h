// Small calls as unordered operations on one Stream, which is opened again whenever it has ended.
#pragma once

#include <cstdint>
#include <memory>

#include "absl/synchronization/mutex.h"
#include "client/cpp/endpoint.h"
#include "client/cpp/rpc/connections.h"
#include "client/cpp/rpc/outbox.h"

namespace gpudict::client {

// A call leaves as soon as the Outbox lets it, unless a message is being
// written, and those that come meanwhile share the next one. Thread-safe, and owned by a
// shared_ptr.
class OperationStream : public std::enable_shared_from_this<OperationStream> {
 public:
  OperationStream(const Connections& connections, size_t index);
  ~OperationStream();

  // As Endpoint::Start, for a method that has an operation.
  void Start(const Method& method, const Message& request, Message& response,
             const CallOptions& options, Endpoint::Done done);
  // Ends the stream and waits for that. Needed before the connections go.
  void Close();

 private:
  class Reactor;

  // Ends a call early, if it has not ended.
  void Abandon(uint64_t id, const absl::Status& why);
  // Null unless a message has been filled, which the caller must write once it has let go.
  Reactor* FillMessage() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void OnHoldEnd();
  void OnWritten(bool ok);
  void OnResults(v1::StreamResponse& message);
  void OnLastResult();
  void OnEnd(const absl::Status& status);

  const Connections& connections_;
  const size_t index_;
  std::atomic<uint64_t> last_id_ = 0;
  absl::Mutex mutex_;
  Outbox outbox_ ABSL_GUARDED_BY(mutex_);
  // Null while no stream is open. It deletes itself.
  Reactor* reactor_ ABSL_GUARDED_BY(mutex_) = nullptr;
  bool is_writing_ ABSL_GUARDED_BY(mutex_) = false;
  // Whether OnHoldEnd is to come.
  bool is_holding_ ABSL_GUARDED_BY(mutex_) = false;
  bool is_ending_ ABSL_GUARDED_BY(mutex_) = false;
};

}  // namespace gpudict::client
