// Measures a gpudict-server of its own, beside a gRPC echo and Valkey, and checks the results.
#include <CLI/CLI.hpp>
#include <algorithm>
#include <fstream>
#include <iostream>

#include "tests/benchmarks/service/bench.h"

int main(int argc, char** argv) {
  using namespace gpudict::testing;  // NOLINT(google-build-using-namespace)
  // In the order they run. The first watches the load of the map that the next five use.
  const std::vector<std::pair<std::string, void (*)(Bench&)>> parts = {
      {"interference", BenchInterference},
      {"tcp", BenchTcp},
      {"shared", BenchSharedMemory},
      {"single", BenchSingleKeys},
      {"export", BenchExport},
      {"idle", BenchIdle},
      {"matrix", BenchMatrix},
      {"tls-matrix", BenchMatrixWithTls},
      {"shards", BenchShards}};
  Settings settings;
  std::vector<std::string> chosen;
  std::string json;
  bool serves_echo = false;
  CLI::App app("Measures the service. The server takes its GPUDICT_* variables as usual.");
  app.option_defaults()->always_capture_default();
  app.add_option("parts", chosen, "The parts to run, or else all")->check(CLI::IsMember(parts));
  app.add_option("--entries", settings.entries, "Entries in the map")
      ->check(CLI::Range(int64_t{1} << 20, int64_t{1} << 32));
  app.add_option("--seconds", settings.seconds, "Time for each figure")
      ->check(CLI::Range(0.01, 600.0));
  app.add_option("--matrix-seconds", settings.matrix_seconds, "Time for each cell of the matrix")
      ->check(CLI::Range(0.0, 600.0));
  app.add_option("--matrix-rows", settings.matrix_rows, "Rows in the matrix's largest calls")
      ->check(CLI::Range(2 << 10, 1 << 20));
  app.add_option("--shard-work", settings.shard_work,
                 "Of the part shards, only the figures whose name has this text");
  app.add_option("--shard-rounds", settings.shard_rounds, "Runs for each figure of the part shards")
      ->check(CLI::Range(1, 1000));
  app.add_flag("--shards-apart", settings.shards_apart, "Run each shard in a process of its own");
  app.add_option("--json", json, "Also write the figures to this file");
  app.add_flag("--serve-echo", serves_echo)->group("");
  std::optional<std::pair<std::string, uint64_t>> serves_shards;
  app.add_option("--serve-shards", serves_shards)->group("");
  CLI11_PARSE(app, argc, argv);
  if (serves_echo) ServeEcho();
  if (serves_shards) ServeShards(serves_shards->first, serves_shards->second);

  try {
    Bench bench(settings);
    for (const auto& [name, run] : parts) {
      if (chosen.empty() || std::ranges::contains(chosen, name)) run(bench);
    }
    if (!json.empty()) {
      Require((std::ofstream(json) << bench.Json() << std::flush).good(), json + " can be written");
    }
  } catch (const std::exception& failure) {
    std::cerr << "service_benchmark: " << failure.what() << '\n';
    return EXIT_FAILURE;
  }
}
