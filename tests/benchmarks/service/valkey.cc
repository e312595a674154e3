#include "tests/benchmarks/service/valkey.h"

#include <arpa/inet.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <thread>

#include "absl/strings/str_cat.h"

namespace gpudict::testing {
namespace {

constexpr const char* kRandomKey = "key:__rand_int__";

// Valkey takes port 0 to mean no TCP.
std::string FreePort() {
  sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  socklen_t size = sizeof(address);
  auto* generic = reinterpret_cast<sockaddr*>(&address);
  const int probe = socket(AF_INET, SOCK_STREAM, 0);
  Require(bind(probe, generic, size) == 0 && getsockname(probe, generic, &size) == 0,
          "a port is free");
  close(probe);
  return absl::StrCat(ntohs(address.sin_port));
}

std::string ThreadsOfSixteen(unsigned threads) {
  return absl::StrCat(std::max(1U, std::thread::hardware_concurrency() * threads / 16));
}

}  // namespace

Valkey::Valkey(const Bench& bench)
    : port_(FreePort()),
      entries_(bench.settings().entries / 50),
      seconds_(std::ceil(bench.settings().seconds)),
      server_({"valkey-server", "--bind", "127.0.0.1", "--port", port_, "--save", "", "--dir",
               bench.folder(), "--io-threads", ThreadsOfSixteen(6)}) {
  Must(server_.ReadAfter("Ready to accept connections"));
  CommandRate({"--sequential", "-n", absl::StrCat(entries_), "-c", "8", "-P", "250", "SET",
               kRandomKey, "12345678"});
}

double Valkey::GetRate(int keys, int connections, int pipeline) const {
  std::vector<std::string> arguments = {"--duration", absl::StrCat(seconds_),
                                        "-c",         absl::StrCat(connections),
                                        "-P",         absl::StrCat(pipeline)};
  if (connections > 1) arguments.insert(arguments.end(), {"--threads", ThreadsOfSixteen(6)});
  arguments.emplace_back(keys == 1 ? "GET" : "MGET");
  arguments.insert(arguments.end(), keys, kRandomKey);
  const double rate = CommandRate(std::move(arguments));
  Child statistics({"valkey-cli", "-h", "127.0.0.1", "-p", port_, "info", "stats"});
  Require(Must(statistics.ReadAfter("keyspace_misses:")) == "0", "Valkey finds every key");
  return rate * keys;
}

double Valkey::CommandRate(std::vector<std::string> arguments) const {
  arguments.insert(arguments.begin(), {"valkey-benchmark", "-h", "127.0.0.1", "-p", port_, "--csv",
                                       "-r", absl::StrCat(entries_)});
  Child driver(std::move(arguments));
  Must(driver.ReadAfter(R"("test","rps")"));
  return std::stod(Must(driver.ReadAfter(R"(",")")));
}

}  // namespace gpudict::testing
