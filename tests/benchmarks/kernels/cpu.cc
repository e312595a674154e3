// The CPU path beside absl::flat_hash_map with prefetch, at equal threads.
#include <algorithm>
#include <atomic>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"
#include "core/device/cpu_device.h"
#include "tests/benchmarks/kernels/bench.h"
#include "tests/benchmarks/kernels/workload.h"

namespace gpudict::bench {
namespace {

constexpr uint64_t kLookAhead = 16;

void Compare(Bench& report, unsigned threads, uint64_t rows) {
  CpuDevice device({.threads = threads});
  const Bench bench(device, rows, 1);
  const std::string label = absl::StrCat(device.description(), ": ");
  const Column keys = Generate(device, kInt64Type, {rows});
  const Items shuffled{rows, Items::Order::kShuffled};
  const Column wanted = Generate(device, kInt64Type, shuffled);

  const auto ours = Must(Map::Create(
      device, {.key_type = kInt64Type, .value_type = kInt64Type, .capacity = rows / 4 * 5 + 16}));
  const Write write{WriteMode::kInsert, keys.view(), keys.view()};
  report.ReportRate(
      label + "insert", rows,
      bench.Seconds([&] { Must(ours->Apply(write, kOnDevice)); }, [&] { ours->Clear(); }));
  Column found;
  report.ReportRate(label + "find hits", rows,
                    bench.Seconds([&] { found = Must(ours->Find(wanted.view(), kOnDevice)); },
                                  [&] { found = {}; }));
  Require(Matches(device, found, shuffled), "find on the CPU");

  absl::flat_hash_map<int64_t, int64_t> theirs;
  const auto* in = keys.data.as<int64_t>();
  const auto fill = [&] {
    for (uint64_t row = 0; row < rows; ++row) {
      theirs.prefetch(in[std::min(row + kLookAhead, rows - 1)]);
      theirs.emplace(in[row], in[row]);
    }
  };
  const double insert = bench.Seconds(fill, [&] {
    theirs.erase(theirs.begin(), theirs.end());
    theirs.reserve(rows);
  });
  // It takes only one writer.
  if (threads == 1) report.ReportRate(label + "insert, Abseil", rows, insert);
  device.Fill(found.data.data(), 0, found.bytes);
  in = wanted.data.as<int64_t>();
  const auto find = [&](uint64_t begin, uint64_t end) {
    for (uint64_t row = begin; row < end; ++row) {
      theirs.prefetch(in[std::min(row + kLookAhead, rows - 1)]);
      const auto hit = theirs.find(in[row]);
      found.data.as<int64_t>()[row] = hit == theirs.end() ? 0 : hit->second;
    }
  };
  report.ReportRate(label + "find hits, Abseil", rows,
                    bench.Seconds([&] { device.ParallelFor(rows, 8192, find); }));
  Require(Matches(device, found, shuffled), "find in Abseil");
}

}  // namespace

void BenchCpu(Bench& bench) {
  const uint64_t rows = std::min<uint64_t>(bench.rows(), 25'000'000);
  Compare(bench, 1, rows);
  Compare(bench, 0, rows);
}

}  // namespace gpudict::bench
