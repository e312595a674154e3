// The gpudict-server program that lies beside the running one, as a child process.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"

namespace gpudict::testing {

struct ServerCommand {
  std::filesystem::path data_dir;
  std::string device;
  std::vector<std::string> flags;
  std::string listen = "127.0.0.1:0";
};

class ServerProcess {
 public:
  // Returns at once. The child sees no GPUDICT_* variables.
  static absl::StatusOr<std::unique_ptr<ServerProcess>> Spawn(const ServerCommand& command);
  // Returns once the server is ready. If it exits first, the error has its exit code and its log.
  static absl::StatusOr<std::unique_ptr<ServerProcess>> Start(const ServerCommand& command);

  ServerProcess(const ServerProcess&) = delete;
  ServerProcess& operator=(const ServerProcess&) = delete;
  // Kills it with SIGKILL if it still runs.
  ~ServerProcess();

  // Sends the signal and waits. Gives the exit code, or 128 plus the signal that ended it.
  int Stop(int signal);

  const std::string& address() const { return address_; }
  // Its standard error so far.
  std::string Log() const;
  // The number after `field` in a file of /proc/PID, such as "VmRSS:" in "status".
  absl::StatusOr<uint64_t> Statistic(std::string_view file, std::string_view field) const;

 private:
  ServerProcess() = default;
  int Wait();

  pid_t pid_ = 0;
  int output_ = -1;
  int log_ = -1;
  std::string address_;
};

}  // namespace gpudict::testing
