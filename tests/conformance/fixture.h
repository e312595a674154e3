// The one suite that every processor must pass, through a real server.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "tests/support/client_testing.h"

namespace gpudict::testing {

// The parameter is the server's device. Tests share a server, which each leaves empty.
class Conformance : public ::testing::TestWithParam<std::string> {
 protected:
  void SetUp() override;
  void TearDown() override;

  // Moves this test to a server of its own, which it may restart.
  void UseOwnServer(server::Options options = {});
  TestServer& server() const { return *server_; }
  const Client& client() const { return *client_; }
  // Under the name "d" the first time in a test, then "d1", "d2" and so on.
  Dictionary Create(const Spec& spec, uint64_t capacity = 0);

 private:
  std::shared_ptr<TestServer> server_;
  std::optional<Client> client_;
  int created_ = 0;
};

}  // namespace gpudict::testing
