// A call on an OperationStream, from its start to its end.
#pragma once

#include <functional>
#include <optional>
#include <stop_token>
#include <utility>

#include "client/cpp/endpoint.h"
#include "client/cpp/rpc/method.h"
#include "common/background.h"

namespace gpudict::client {

struct StreamCall {
  void Finish(absl::Status status) {
    if (timer) Background().Cancel(*timer);
    on_stop.reset();
    done(std::move(status));
  }

  uint64_t id;
  // It has an operation.
  const Method& method;
  const Message& request;
  Message& response;
  // See CallOptions.
  uint64_t reply_bytes = 0;
  Endpoint::Done done;
  std::optional<EventEngine::TaskHandle> timer;
  std::optional<std::stop_callback<std::function<void()>>> on_stop;
};

}  // namespace gpudict::client
