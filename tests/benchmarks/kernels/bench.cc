#include "tests/benchmarks/kernels/bench.h"

#include <algorithm>
#include <chrono>
#include <cstdlib>

#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"

namespace gpudict::bench {

void Require(bool holds, std::string_view what) {
  if (holds) return;
  absl::FPrintF(stderr, "benchmark check failed: %s\n", what);
  std::exit(EXIT_FAILURE);
}

void Must(const absl::Status& status) { Require(status.ok(), status.message()); }

double Bench::Seconds(absl::FunctionRef<void()> work, absl::FunctionRef<void()> prepare) const {
  std::vector<double> seconds;
  for (int run = 0; run <= runs_; ++run) {
    prepare();
    device_.Synchronize();
    const auto start = std::chrono::steady_clock::now();
    work();
    device_.Synchronize();
    const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
    if (run > 0 || runs_ == 0) seconds.push_back(elapsed.count());
  }
  std::ranges::sort(seconds);
  return seconds[seconds.size() / 2];
}

void Bench::Report(std::string name, double value, std::string_view unit) {
  absl::PrintF("%-58s %9.3f %s\n", name, value, unit);
  std::fflush(stdout);
  figures_.push_back({std::move(name), value, unit});
}

void Bench::ReportRate(std::string name, uint64_t rows, double seconds) {
  Report(std::move(name), static_cast<double>(rows) / seconds / 1e9, "G rows/s");
}

std::string Bench::Json() const {
  const auto format = [](std::string* out, const Figure& figure) {
    absl::StrAppendFormat(out, R"(  {"name": "%s", "value": %g, "unit": "%s"})", figure.name,
                          figure.value, figure.unit);
  };
  return absl::StrFormat("{\"device\": \"%s\", \"rows\": %d, \"figures\": [\n%s\n]}\n",
                         device_.description(), rows_, absl::StrJoin(figures_, ",\n", format));
}

}  // namespace gpudict::bench
