// One server, beside three shards behind a gateway and behind a client that splits its own calls.
#include <unistd.h>

#include <algorithm>
#include <array>
#include <fstream>
#include <iostream>
#include <ranges>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "client/cpp/column_builder.h"
#include "tests/benchmarks/service/bench.h"
#include "tests/support/scramble.h"

namespace gpudict::testing {
namespace {

constexpr uint32_t kShardCount = 3;
// All four servers share one device.
constexpr uint64_t kBudgetOfEach = uint64_t{4} << 30;
constexpr int64_t kMostShardedEntries = 16 << 20;

// The same entries behind one way of calling.
struct Way {
  Dictionary map;
  Dictionary encoder;
  // Of the strings, which have other codes on shards than on one server.
  Column codes;
};

struct ShardedData {
  Column keys;
  Column values;
  Column strings;
  // Like `keys`, but about half of them, in no pattern, are absent.
  Column some_absent;
};

struct Work {
  std::string_view name;
  int64_t rows;
  int threads;
  // Checks one row in `stride`.
  void (*call)(const Way&, const ShardedData&, int64_t first, int64_t rows, int64_t stride);
};

void FindOn(const Way& way, const ShardedData& data, int64_t first, int64_t rows, int64_t stride) {
  Require(AreValuesOf(Must(way.map.Find(data.keys.Slice(first, rows))), first, rows, stride),
          "Find gives the values");
}

bool IsLeftOut(int64_t entry) { return Scramble(~entry) % 2 == 0; }

void FindSomeOn(const Way& way, const ShardedData& data, int64_t first, int64_t rows,
                int64_t stride) {
  const Column values = Must(way.map.Find(data.some_absent.Slice(first, rows)));
  for (int64_t row = 0; row < rows; row += stride) {
    Require(values.Get<int64_t>(row).value_or(-1) == (IsLeftOut(first + row) ? -1 : first + row),
            "Find gives the values and the misses");
  }
}

void UpsertOn(const Way& way, const ShardedData& data, int64_t first, int64_t rows, int64_t) {
  Require(Must(way.map.Upsert(data.keys.Slice(first, rows), data.values.Slice(first, rows))) == 0,
          "no key is new");
}

void EncodeOn(const Way& way, const ShardedData& data, int64_t first, int64_t rows,
              int64_t stride) {
  first %= data.strings.rows() - rows + 1;
  const Column codes = Must(way.encoder.Encode(data.strings.Slice(first, rows))).codes;
  for (int64_t row = 0; row < rows; row += stride) {
    Require(codes.Get<int64_t>(row) == way.codes.Get<int64_t>(first + row), "codes stay the same");
  }
}

void DecodeOn(const Way& way, const ShardedData& data, int64_t first, int64_t rows,
              int64_t stride) {
  first %= data.strings.rows() - rows + 1;
  const Column strings = Must(way.encoder.Decode(way.codes.Slice(first, rows)));
  for (int64_t row = 0; row < rows; row += stride) {
    Require(strings.GetString(row) == data.strings.bytes(first + row), "the codes decode");
  }
}

void ExportOn(const Way& way, const ShardedData&, int64_t, int64_t rows, int64_t stride) {
  const Entries entries = Exported(way.map, {.sort_by = SortBy::kValue, .limit = rows});
  Require(AreValuesOf(entries.values, 0, rows, stride), "the export is in order");
}

ShardedData MakeShardedData(int64_t entries) {
  ColumnBuilder strings(Element::kString);
  for (const int64_t key : KeysOf(0, std::max<int64_t>(entries / 4, 1 << 20))) {
    strings.Append(absl::StrFormat("key-%016x", key));
  }
  std::vector<int64_t> some_absent(entries);
  for (int64_t entry = 0; entry < entries; ++entry) {
    some_absent[entry] = Scramble(IsLeftOut(entry) ? entries + entry : entry);
  }
  return {Column::Of(KeysOf(0, entries)), Range(0, entries), std::move(strings).Finish(),
          Column::Of(std::move(some_absent))};
}

Way LoadThrough(const std::string& address, const ShardedData& data) {
  const Client client = Must(Client::Connect({.server = address}));
  Way way{Must(client.Create("map", MapOf("int64", "int64"))),
          Must(client.Create("encoder", EncoderOf("string")))};
  Must(way.map.Upsert(data.keys, data.values));
  way.codes = Must(way.encoder.Encode(data.strings)).codes;
  Require(Must(way.encoder.Decode(way.codes)) == data.strings, "the codes decode");
  return way;
}

// What all the machine's cores have worked so far, for programs and for the system.
double BusySeconds() {
  std::ifstream stat("/proc/stat");
  std::string label;
  std::array<double, 7> ticks{};
  stat >> label;
  for (double& count : ticks) stat >> count;
  const auto [user, nice, system, idle, waiting, interrupts, soft] = ticks;
  return (user + nice + system + interrupts + soft) / sysconf(_SC_CLK_TCK);
}

// Each is a median of the rounds.
struct Figure {
  // Rows a second.
  double rate;
  // Of the first way's rate in the same round.
  double share;
  double cores;
};

// The ways take turns, so that a slow moment of the machine does not fall on one of them.
std::array<Figure, 3> Measure(const Bench& bench, const ShardedData& data,
                              const std::array<Way, 3>& ways, const Work& work) {
  const int64_t rows = std::min<int64_t>(work.rows, data.keys.rows());
  std::array<std::vector<double>, 3> rates;
  std::array<std::vector<double>, 3> shares;
  std::array<std::vector<double>, 3> cores;
  for (int round = 0; round < bench.settings().shard_rounds; ++round) {
    for (size_t way = 0; way < ways.size(); ++way) {
      const Stopwatch time;
      const double busy = BusySeconds();
      const double calls = bench.Rate(work.threads, [&](int thread, int64_t n) {
        const int64_t first = bench.FirstOfPiece(n * work.threads + thread, rows);
        work.call(ways[way], data, first % (data.keys.rows() - rows + 1), rows,
                  n == 0 && round == 0 ? 1 : kSampleStride);
      });
      cores[way].push_back((BusySeconds() - busy) / time.seconds());
      rates[way].push_back(calls * rows);
      shares[way].push_back(rates[way].back() / rates[0].back());
    }
  }
  std::array<Figure, 3> figures{};
  for (size_t way = 0; way < ways.size(); ++way) {
    figures[way] = {Quantile(rates[way], 0.5), Quantile(shares[way], 0.5),
                    Quantile(cores[way], 0.5)};
  }
  return figures;
}

void CompareWays(Bench& bench, const ShardedData& data, bool shares_memory,
                 std::span<const Work> works) {
  const uint64_t shared_bytes = shares_memory ? server::Options().max_shared_bytes : 0;
  const std::vector<std::string> flags = {absl::StrCat("--memory-budget=", kBudgetOfEach),
                                          absl::StrCat("--max-shared-bytes=", shared_bytes)};
  const auto whole = bench.StartServer(flags);
  const TemporaryDirectory folder;
  std::vector<std::unique_ptr<Listener>> shards;
  if (bench.settings().shards_apart) {
    for (uint32_t index = 0; index < kShardCount; ++index) {
      std::vector<std::string> own = {absl::StrCat("--shard-count=", kShardCount),
                                      absl::StrCat("--shard-index=", index)};
      own.append_range(flags);
      shards.push_back(bench.StartServer(own));
    }
  } else {
    shards.push_back(std::make_unique<Listener>(
        std::vector<std::string>{ProgramNamed("service_benchmark"), "--serve-shards", folder.path(),
                                 absl::StrCat(shared_bytes)}));
  }
  const std::string list = absl::StrJoin(
      shards | std::views::transform([](const auto& shard) { return shard->address; }), ",");
  const auto gateway = bench.StartServer({"--shards=" + list});

  const Way listed = LoadThrough(list, data);
  const Client relayed = Must(Client::Connect({.server = gateway->address}));
  const std::array ways = {
      LoadThrough(whole->address, data),
      Way{Must(relayed.Open("map")), Must(relayed.Open("encoder")), listed.codes}, listed};

  for (const Work& work : works) {
    const int64_t rows = std::min<int64_t>(work.rows, data.keys.rows());
    const std::string name =
        absl::StrFormat("%s, %s, %d a call, %d in flight", work.name,
                        shares_memory ? "shared memory" : "TCP", rows, work.threads);
    if (!name.contains(bench.settings().shard_work)) continue;
    const std::array<Figure, 3> figures = Measure(bench, data, ways, work);
    const auto cores = [&](int way) { return absl::StrFormat("%4.1f cores", figures[way].cores); };
    bench.Report(name, figures[0].rate / (rows == 1 ? 1e3 : 1e6),
                 rows == 1 ? "k rows/s" : "M rows/s", cores(0));
    const auto compare = [&](int way, std::string_view how, double target) {
      const double percent = 100 * figures[way].share;
      bench.Record(absl::StrCat(name, ", ", how), percent, "%");
      absl::PrintF(
          "  %-66s %9.2f %-10s %s%s\n", how, percent, "%", cores(way),
          shares_memory ? "" : absl::StrCat(percent >= target ? ", meets " : ", MISSES ", target));
    };
    compare(1, shares_memory ? "through a gateway, which is reached over TCP" : "through a gateway",
            50);
    compare(2, "with a shard list", 85);
  }
}

}  // namespace

void ServeShards(const std::string& folder, uint64_t max_shared_bytes) {
  setenv("CUDA_MODULE_LOADING", "EAGER", 0);
  const char* device = std::getenv("GPUDICT_DEVICE");
  std::vector<std::unique_ptr<TestServer>> shards;
  std::vector<std::string> addresses;
  for (uint32_t index = 0; index < kShardCount; ++index) {
    shards.push_back(Must(TestServer::Start({.data_dir = absl::StrCat(folder, "/", index),
                                             .device = device != nullptr ? device : "auto",
                                             .memory_budget = kBudgetOfEach,
                                             .max_shared_bytes = max_shared_bytes,
                                             .shard_index = index,
                                             .shard_count = kShardCount})));
    addresses.push_back(shards.back()->address());
  }
  std::cout << "listening on " << absl::StrJoin(addresses, ",") << '\n' << std::flush;
  pause();
}

void BenchShards(Bench& bench) {
  const ShardedData data = MakeShardedData(std::min(bench.settings().entries, kMostShardedEntries));
  static constexpr auto kWorks = std::to_array<Work>({
      {"Find", 1 << 20, 8, FindOn},
      {"Encode strings", 1 << 20, 8, EncodeOn},
      {"Decode strings", 1 << 20, 8, DecodeOn},
      {"Find, half absent", 1 << 20, 8, FindSomeOn},
      {"Find", 1 << 20, 1, FindOn},
      {"Find", 64 << 10, 32, FindOn},
      {"Find", 1 << 10, 64, FindOn},
      {"Find", 1, 64, FindOn},
      {"Sorted export", kMostShardedEntries, 1, ExportOn},
      {"Durable upsert", 1 << 20, 4, UpsertOn},
  });
  CompareWays(bench, data, false, kWorks);
  CompareWays(bench, data, true, std::span(kWorks).first(2));
}

}  // namespace gpudict::testing
