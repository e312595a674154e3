// A server of the test's own, and a client of it.
#pragma once

#include <memory>

#include "tests/support/client_testing.h"

namespace gpudict::testing {

class ClientTest : public ::testing::Test {
 protected:
  std::unique_ptr<TestServer> server = Must(TestServer::Start());
  Client client = ConnectTo(*server);
};

}  // namespace gpudict::testing
