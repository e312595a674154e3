// The gpudict-server program that lies beside the running one, as a child process.
#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "tests/support/child.h"

namespace gpudict::testing {

struct ServerCommand {
  std::filesystem::path data_dir;
  std::string device;
  std::vector<std::string> flags;
  std::string listen = "127.0.0.1:0";
};

class ServerProcess : public Child {
 public:
  // Returns at once.
  explicit ServerProcess(const ServerCommand& command);
  // Returns once the server is ready.
  static absl::StatusOr<std::unique_ptr<ServerProcess>> Start(const ServerCommand& command);

  const std::string& address() const { return address_; }

 private:
  std::string address_;
};

}  // namespace gpudict::testing
