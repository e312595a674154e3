// A server of the test's own on the CPU, called without our client's checks.
#pragma once

#include <gmock/gmock.h>

#include "client/cpp/client.h"
#include "client/cpp/error.h"
#include "tests/support/assertions.h"
#include "tests/support/raw_stub.h"
#include "tests/support/test_server.h"

namespace gpudict::testing {

using client::ErrorReason;

inline constexpr std::string_view kIntegerMap =
    "spec { key_type { element: ELEMENT_TYPE_INT64 } value_type { element: ELEMENT_TYPE_INT64 } }";

class ServerTest : public ::testing::Test {
 protected:
  void SetUp() override {
    ASSERT_OK_AND_ASSIGN(server, TestServer::Start({.device = "cpu", .max_queued_bytes = 8 << 20}));
  }

  absl::StatusOr<std::string> Call(std::string_view rpc, std::string_view request) const {
    return RawStub(server->address()).Call(rpc, request);
  }
  ErrorReason ReasonOf(std::string_view rpc, std::string_view request) const {
    return client::ReasonOf(Call(rpc, request).status());
  }
  client::Client Connect() const { return *client::Client::Connect({.server = server->address()}); }

  std::unique_ptr<TestServer> server;
};

}  // namespace gpudict::testing
