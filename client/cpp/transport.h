// The connections to one server, and the calls in flight on them. Hides gRPC from the rest.
#pragma once

#include <atomic>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "client/cpp/options.h"
#include "client/cpp/writer_pool.h"

namespace google::protobuf {
class MessageLite;
}  // namespace google::protobuf

namespace grpc {
class Channel;
class ClientContext;
class CompletionQueue;
class Status;
}  // namespace grpc

namespace gpudict::client {

using Message = google::protobuf::MessageLite;

// With the reason and the row that the server attached.
absl::Status FromGrpc(const grpc::Status& status);

// Thread-safe.
class Transport {
 public:
  static absl::StatusOr<std::shared_ptr<Transport>> Connect(const Options& options);

  const Options& options() const { return options_; }
  WriterPool& writers() { return writers_; }
  // Adds the token to `context`, and gives the connection whose turn it is.
  const std::shared_ptr<grpc::Channel>& BeginCall(grpc::ClientContext& context);

 private:
  absl::Status Probe();

  Options options_;
  std::string authorization_;
  std::vector<std::shared_ptr<grpc::Channel>> channels_;
  std::atomic<size_t> turn_ = 0;
  WriterPool writers_;
};

// Unary calls of one thread, which need no thread of their own.
class CallQueue {
 public:
  class Attempt;
  // Cancels the attempt if it is in flight, and waits for its end.
  struct EndAttempt {
    void operator()(Attempt* attempt) const;
  };
  using AttemptPtr = std::unique_ptr<Attempt, EndAttempt>;

  explicit CallQueue(Transport& transport);
  // Every attempt must be destroyed first.
  ~CallQueue();

  // `method` is the RPC's full path. It and `response` must outlive the attempt.
  AttemptPtr Start(const std::string& method, const Message& request, Message& response,
                   absl::Duration timeout);
  absl::Status Wait(Attempt& attempt);

 private:
  Transport& transport_;
  std::unique_ptr<grpc::CompletionQueue> queue_;
};

}  // namespace gpudict::client
