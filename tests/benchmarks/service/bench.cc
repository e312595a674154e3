#include "tests/benchmarks/service/bench.h"

#include <algorithm>
#include <atomic>
#include <numeric>
#include <stdexcept>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "tests/support/scramble.h"

namespace gpudict::testing {

void Require(bool holds, std::string_view what) {
  if (!holds) throw std::runtime_error(absl::StrCat("it is not so that ", what));
}

double Quantile(std::vector<double> samples, double share) {
  Require(!samples.empty(), "there are samples");
  std::ranges::sort(samples);
  return samples[std::min<size_t>(share * samples.size(), samples.size() - 1)];
}

std::vector<int64_t> KeysOf(int64_t first, int64_t count) {
  std::vector<int64_t> keys(count);
  for (int64_t& key : keys) key = Scramble(first++);
  return keys;
}

bool AreValuesOf(const Column& values, int64_t first, int64_t count, int64_t stride) {
  const std::span<const int64_t> numbers = values.numbers<int64_t>();
  bool right = std::ssize(numbers) == count && values.CountNulls() == 0;
  for (int64_t row = count - 1; right && row >= 0; row -= stride)
    right = numbers[row] == first + row;
  return right;
}

Bench::Bench(const Settings& settings) : settings_(settings), server_(StartServer()) {}

std::unique_ptr<Listener> Bench::StartServer(std::vector<std::string> flags) {
  setenv("GPUDICT_METRICS_LISTEN", "127.0.0.1:0", 1);
  flags.insert(flags.begin(),
               {ProgramNamed("gpudict-server"), "--listen=127.0.0.1:0", "--log-level=warning",
                absl::StrCat("--data-dir=", folder().string(), "/", ++servers_)});
  return std::make_unique<Listener>(std::move(flags));
}

const Listener& Bench::echo() {
  if (!echo_)
    echo_.emplace(std::vector<std::string>{ProgramNamed("service_benchmark"), "--serve-echo"});
  return *echo_;
}

Client Bench::Connect(Options options) const {
  options.server = server_->address;
  return Must(Client::Connect(options));
}

const std::string& Bench::Map() {
  if (map_.empty()) Load([](const Dictionary&, const std::function<void()>& fill) { fill(); });
  return map_;
}

void Bench::Load(
    const std::function<void(const Dictionary&, const std::function<void()>&)>& watch) {
  const Client client = Connect();
  const Dictionary map = Must(client.Create("entries", MapOf("int64", "int64")));
  const Column keys = Column::Of(KeysOf(0, settings_.entries));
  std::vector<int64_t> values(settings_.entries);
  std::ranges::iota(values, 0);
  const auto add = [&](int64_t first, uint64_t rows) {
    Require(
        Must(map.Upsert(keys.Slice(first, rows), Column::View(values).Slice(first, rows))) == rows,
        "every key is new");
  };
  add(0, kFirstEntries);
  watch(map, [&] {
    const Stopwatch time;
    add(kFirstEntries, settings_.entries - kFirstEntries);
    Report("Durable load, one client", settings_.entries / time.seconds() / 1e6, "M rows/s",
           Must(map.GetInfo()).device);
  });
  // Or one that the load brought on would run beside the next part.
  Must(client.Snapshot());
  map_ = map.name();
}

int64_t Bench::FirstOfPiece(int64_t n, int64_t rows) const {
  return static_cast<uint64_t>(Scramble(n)) % (settings_.entries - rows + 1);
}

double Bench::Rate(int threads, const std::function<void(int, int64_t)>& call) const {
  // The first calls open connections and regions.
  InParallel(threads, [&](int thread) { call(thread, 0); });
  std::atomic<int64_t> calls = 0;
  const Stopwatch time;
  InParallel(threads, [&](int thread) {
    int64_t n = 0;
    while (n == 0 || time.seconds() < settings_.seconds) call(thread, ++n);
    calls += n;
  });
  return calls / time.seconds();
}

void Bench::Record(std::string_view name, double value, std::string_view unit) {
  figures_.push_back(
      absl::StrFormat(R"(  {"name": "%s", "value": %g, "unit": "%s"})", name, value, unit));
}

void Bench::Report(const std::string& name, double value, std::string_view unit,
                   std::string_view remark) {
  Record(name, value, unit);
  absl::PrintF("%-68s %9.2f %-10s %s\n", name, value, unit, remark);
  std::fflush(stdout);
}

void Bench::ReportAtLeast(double target, const std::string& name, double value,
                          std::string_view unit) {
  Report(name, value, unit, absl::StrCat(value >= target ? "meets " : "MISSES ", target));
}

void Bench::ReportUnder(double target, const std::string& name, double value,
                        std::string_view unit) {
  Report(name, value, unit, absl::StrCat(value < target ? "meets " : "MISSES ", target));
}

std::string Bench::Json() const {
  return absl::StrFormat("{\"entries\": %d, \"figures\": [\n%s\n]}\n", settings_.entries,
                         absl::StrJoin(figures_, ",\n"));
}

double ReportClientFinds(Bench& bench, std::string_view how, const Dictionary& map, int64_t rows,
                         int threads) {
  rows = std::min(rows, bench.settings().entries);
  std::vector<Column> keys(2 * threads);
  for (int piece = 0; piece < 2 * threads; ++piece)
    keys[piece] = Column::Of(KeysOf(bench.FirstOfPiece(piece, rows), rows));
  const double calls = bench.Rate(threads, [&](int thread, int64_t n) {
    const int64_t piece = 2 * thread + n % 2;
    Require(AreValuesOf(Must(map.Find(keys[piece])), bench.FirstOfPiece(piece, rows), rows,
                        n == 0 ? 1 : kSampleStride),
            "Find gives the values");
  });
  bench.Report(absl::StrFormat("Find, %s, %d keys a call, %d in flight", how, rows, threads),
               calls * rows / 1e6, "M keys/s");
  return calls;
}

}  // namespace gpudict::testing
