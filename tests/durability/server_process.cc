#include "tests/durability/server_process.h"

#include "common/status_macros.h"

namespace gpudict::testing {
namespace {

std::vector<std::string> WordsOf(const ServerCommand& command) {
  std::vector<std::string> words = {ProgramNamed("gpudict-server"), "--listen=" + command.listen,
                                    "--data-dir=" + command.data_dir.string(),
                                    "--device=" + command.device, "--metrics-listen=127.0.0.1:0"};
  words.append_range(command.flags);
  return words;
}

}  // namespace

ServerProcess::ServerProcess(const ServerCommand& command)
    : Child(WordsOf(command), Mode::kIsolated) {}

absl::StatusOr<std::unique_ptr<ServerProcess>> ServerProcess::Start(const ServerCommand& command) {
  auto server = std::make_unique<ServerProcess>(command);
  GPUDICT_ASSIGN_OR_RETURN(server->address_, server->ReadAfter("listening on "));
  return server;
}

}  // namespace gpudict::testing
