// What the parts of the service benchmark share. A wrong result ends it, by an exception.
#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "tests/support/child.h"
#include "tests/support/client_testing.h"

namespace gpudict::testing {

void Require(bool holds, std::string_view what);

class Stopwatch {
 public:
  using Clock = std::chrono::steady_clock;
  explicit Stopwatch(Clock::time_point start = Clock::now()) : start_(start) {}
  double seconds() const { return std::chrono::duration<double>(Clock::now() - start_).count(); }

 private:
  Clock::time_point start_;
};

double Quantile(std::vector<double> samples, double share);

// The keys of entries `first` and on. Entry i has the key Scramble(i) and the value i.
std::vector<int64_t> KeysOf(int64_t first, int64_t count);
// Whether these are the values of those entries. Looks at one row in `stride`, and at the last.
inline constexpr int64_t kSampleStride = 4099;
bool AreValuesOf(const Column& values, int64_t first, int64_t count, int64_t stride = 1);

// A child that prints where it listens.
struct Listener {
  explicit Listener(std::vector<std::string> words)
      : process(std::move(words)), address(Must(process.ReadAfter("listening on "))) {}
  Child process;
  std::string address;
};

struct Settings {
  int64_t entries = 100'000'000;
  double seconds = 1;
  double matrix_seconds = 0.015;
  int64_t matrix_rows = 1 << 20;
  std::string shard_work;
  int shard_rounds = 5;
  bool shards_apart = false;
};

class Bench {
 public:
  explicit Bench(const Settings& settings);

  const Settings& settings() const { return settings_; }
  const std::filesystem::path& folder() const { return folder_.path(); }
  // A server with default settings but for `flags`, and a data directory of its own.
  std::unique_ptr<Listener> StartServer(std::vector<std::string> flags = {});
  const Listener& server() const { return *server_; }
  const Listener& echo();
  Client Connect(Options options = {}) const;

  // The name of a durable map with all the entries.
  const std::string& Map();
  // Fills that map. `watch` gets it while it has only the entries below kFirstEntries, and a
  // function that adds the rest.
  static constexpr int64_t kFirstEntries = 1 << 10;
  void Load(const std::function<void(const Dictionary&, const std::function<void()>&)>& watch);
  // Where the n-th of many pieces of `rows` entries starts. They are spread over all the entries.
  int64_t FirstOfPiece(int64_t n, int64_t rows) const;

  // Calls a second, with `threads` each making `call(thread, n)` for n from 0 until time is up.
  double Rate(int threads, const std::function<void(int, int64_t)>& call) const;

  void Record(std::string_view name, double value, std::string_view unit);
  // These record and print.
  void Report(const std::string& name, double value, std::string_view unit,
              std::string_view remark = "");
  void ReportAtLeast(double target, const std::string& name, double value, std::string_view unit);
  void ReportUnder(double target, const std::string& name, double value, std::string_view unit);
  std::string Json() const;

 private:
  const Settings settings_;
  TemporaryDirectory folder_;
  int servers_ = 0;
  std::unique_ptr<Listener> server_;
  std::optional<Listener> echo_;
  std::string map_;
  std::vector<std::string> figures_;
};

// Blocking finds of `rows` keys in ordinary memory, from `threads` at once. Gives calls a second.
double ReportClientFinds(Bench& bench, std::string_view how, const Dictionary& map, int64_t rows,
                         int threads);

// The parts.
void BenchInterference(Bench& bench);
void BenchTcp(Bench& bench);
void BenchSharedMemory(Bench& bench);
void BenchSingleKeys(Bench& bench);
void BenchExport(Bench& bench);
void BenchIdle(Bench& bench);
void BenchMatrix(Bench& bench);
void BenchMatrixWithTls(Bench& bench);
void BenchShards(Bench& bench);

// Answers Find with its request's bytes, until it is killed.
void ServeEcho();
// The same for three shards. Processes would take turns at the one GPU, which shards with a GPU
// each never have to.
void ServeShards(const std::string& folder, uint64_t max_shared_bytes);

}  // namespace gpudict::testing
