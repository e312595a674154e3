// A real server inside the test's process.
#pragma once

#include <filesystem>
#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "server/server.h"

namespace gpudict::testing {

// A new folder, removed with its contents on destruction.
class TemporaryDirectory {
 public:
  TemporaryDirectory();
  TemporaryDirectory(const TemporaryDirectory&) = delete;
  TemporaryDirectory& operator=(const TemporaryDirectory&) = delete;
  ~TemporaryDirectory();

  const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
};

class TestServer {
 public:
  // Listens on a free loopback port, whatever `options.listen` says. An empty `options.data_dir`
  // becomes a temporary folder that lasts as long as this object.
  static absl::StatusOr<std::unique_ptr<TestServer>> Start(
      server::Options options = {.device = "cpu"}, server::Environment environment = {});

  void Stop() { server_.reset(); }
  // Stops the server if it runs, then starts another on the same port and data directory.
  absl::Status Restart();

  const std::string& address() const { return options_.listen; }
  // Changes take effect at the next Restart.
  server::Options& options() { return options_; }
  server::Environment& environment() { return environment_; }

 private:
  TestServer() = default;

  TemporaryDirectory directory_;
  server::Options options_;
  server::Environment environment_;
  std::unique_ptr<server::Server> server_;
};

}  // namespace gpudict::testing
