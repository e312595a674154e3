// Rows a second through a running server and the C++ client, with every result checked.
#include <CLI/CLI.hpp>
#include <algorithm>
#include <array>
#include <atomic>
#include <cstdlib>
#include <functional>
#include <numeric>
#include <set>
#include <thread>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/time/clock.h"
#include "client/cpp/client.h"
#include "client/cpp/column_builder.h"
#include "client/cpp/staging.h"
#include "common/status_macros.h"
#include "tests/support/scramble.h"

namespace gpudict::client {
namespace {

struct Settings {
  Options connection = Options::FromEnvironment();
  uint64_t entries = 4 << 20;
  int clients = 8;
  double seconds = 0.5;
  bool is_volatile = false;
};

constexpr std::array<uint64_t, 4> kCallRows = {1, 1 << 10, 1 << 16, 1 << 20};

// Row i is the same whatever the count, and differs from every other row.
Column MakeRows(const Type& type, uint64_t count) {
  ColumnBuilder builder(type.element, type.dimension);
  builder.Reserve(count);
  for (uint64_t i = 0; i < count; ++i) {
    const int64_t number = testing::Scramble(static_cast<int64_t>(i));
    if (type.element == Element::kString) {
      builder.Append(absl::StrFormat("key-%016x", number));
    } else if (type.dimension > 0) {
      builder.Append(
          Column::Of(std::vector(type.dimension, static_cast<float>(i)), type.dimension));
    } else {
      builder.Append(Column::View(std::span(&number, 1)));
    }
  }
  return std::move(builder).Finish();
}

absl::Status Check(bool right) {
  return right ? absl::OkStatus() : absl::DataLossError("a result is wrong");
}

absl::Status CheckEqual(const absl::StatusOr<Column>& result, const Column& expected) {
  GPUDICT_RETURN_IF_ERROR(result.status());
  return Check(result->rows() == expected.rows() && result->CountNulls() == 0 &&
               result->bytes() == expected.bytes());
}

// One call on `rows` rows from `first` on.
using Operation = std::function<absl::Status(const Dictionary&, uint64_t first, uint64_t rows)>;

class Benchmark {
 public:
  Benchmark(const Settings& settings, std::vector<Client> clients)
      : settings_(settings), clients_(std::move(clients)) {}

  absl::Status RunMap(const Type& key, const Type& value) {
    const uint64_t entries = value.dimension > 0
                                 ? std::min<uint64_t>(settings_.entries, kCallRows.back())
                                 : settings_.entries;
    const Column keys = MakeRows(key, entries);
    const Column values = MakeRows(value, entries);
    const std::string types =
        absl::StrCat(TypeName(key.element), " -> ", TypeName(value.element, value.dimension));
    GPUDICT_ASSIGN_OR_RETURN(const Staging scratch, CreateScratch({.key = key, .value = value}));
    const Dictionary& map = scratch.dictionary();
    const absl::Time start = absl::Now();
    GPUDICT_ASSIGN_OR_RETURN(const uint64_t inserted, map.Upsert(keys, values));
    ReportLoad("upsert new " + types, entries, start);
    GPUDICT_RETURN_IF_ERROR(Check(inserted == entries));

    GPUDICT_RETURN_IF_ERROR(Measure("upsert " + types, map, entries,
                                    [&](const Dictionary& handle, uint64_t first, uint64_t rows) {
                                      const absl::StatusOr<uint64_t> added = handle.Upsert(
                                          keys.Slice(first, rows), values.Slice(first, rows));
                                      return added.ok() ? Check(*added == 0) : added.status();
                                    }));
    GPUDICT_RETURN_IF_ERROR(Measure("find " + types, map, entries,
                                    [&](const Dictionary& handle, uint64_t first, uint64_t rows) {
                                      return CheckEqual(handle.Find(keys.Slice(first, rows)),
                                                        values.Slice(first, rows));
                                    }));
    if (value.dimension > 0) return absl::OkStatus();
    // Each call sorts the whole dictionary, and streams as many rows as the column says.
    GPUDICT_ASSIGN_OR_RETURN(const Entries sorted, clients_[0].Sort(keys, values));
    return Measure("sorted export " + types, map, entries,
                   [&](const Dictionary& handle, uint64_t, uint64_t rows) -> absl::Status {
                     GPUDICT_ASSIGN_OR_RETURN(
                         ExportStream stream,
                         handle.Export({.sort_by = SortBy::kKey, .limit = rows}));
                     GPUDICT_ASSIGN_OR_RETURN(const Entries exported, stream.ReadAll());
                     GPUDICT_RETURN_IF_ERROR(CheckEqual(exported.keys, sorted.keys.Slice(0, rows)));
                     return CheckEqual(exported.values, sorted.values.Slice(0, rows));
                   });
  }

  absl::Status RunEncoder(const Type& key) {
    const uint64_t entries = settings_.entries;
    const Column keys = MakeRows(key, entries);
    std::vector<int64_t> numbers(entries);
    std::iota(numbers.begin(), numbers.end(), 0);
    const Column codes = Column::View(numbers);
    GPUDICT_ASSIGN_OR_RETURN(const Staging scratch,
                             CreateScratch({.key = key, .encoder = EncoderSpec{}}));
    const Operation encode = [&](const Dictionary& handle, uint64_t first,
                                 uint64_t rows) -> absl::Status {
      GPUDICT_ASSIGN_OR_RETURN(const Encoded encoded, handle.Encode(keys.Slice(first, rows)));
      return CheckEqual(encoded.codes, codes.Slice(first, rows));
    };
    const absl::Time start = absl::Now();
    GPUDICT_RETURN_IF_ERROR(encode(scratch.dictionary(), 0, entries));
    ReportLoad("encode new " + TypeName(key.element), entries, start);
    return Measure("encode " + TypeName(key.element), scratch.dictionary(), entries, encode);
  }

 private:
  // Never published, so it clashes with no name and is dropped at the end.
  absl::StatusOr<Staging> CreateScratch(Spec spec) const {
    spec.is_volatile = settings_.is_volatile;
    return Staging::Begin(clients_[0], "benchmark", spec, true);
  }

  static void ReportLoad(const std::string& name, uint64_t rows, absl::Time start) {
    absl::PrintF("| %-36s | %7d | %11s | %11s | %11s | %11.0f |\n", name, 1, "", "", "",
                 rows / absl::ToDoubleSeconds(absl::Now() - start));
  }

  absl::Status Measure(const std::string& name, const Dictionary& dictionary, uint64_t entries,
                       const Operation& operation) const {
    std::vector<Dictionary> handles;
    for (const Client& client : clients_) {
      GPUDICT_ASSIGN_OR_RETURN(Dictionary handle, client.Open(dictionary.name()));
      handles.push_back(std::move(handle));
    }
    for (const size_t clients : std::set<size_t>{1, handles.size()}) {
      absl::PrintF("| %-36s | %7d |", name, clients);
      for (const uint64_t rows : kCallRows) {
        GPUDICT_ASSIGN_OR_RETURN(const double rate, MeasureCell(std::span(handles).first(clients),
                                                                entries, rows, operation));
        absl::PrintF(" %11.0f |", rate);
      }
      absl::PrintF("\n");
      std::fflush(stdout);
    }
    return absl::OkStatus();
  }

  // Each client makes one call after another until the time is up, and one at least.
  absl::StatusOr<double> MeasureCell(std::span<const Dictionary> handles, uint64_t entries,
                                     uint64_t rows, const Operation& operation) const {
    std::atomic<uint64_t> calls = 0;
    std::vector<absl::Status> outcomes(handles.size());
    const absl::Time start = absl::Now();
    std::vector<std::jthread> threads;
    threads.reserve(handles.size());
    for (size_t i = 0; i < handles.size(); ++i) {
      threads.emplace_back([&, i] {
        do {
          outcomes[i] = operation(handles[i], calls++ % (entries / rows) * rows, rows);
        } while (outcomes[i].ok() && absl::Now() - start < absl::Seconds(settings_.seconds));
      });
    }
    threads.clear();
    for (const absl::Status& outcome : outcomes) GPUDICT_RETURN_IF_ERROR(outcome);
    return static_cast<double>(calls * rows) / absl::ToDoubleSeconds(absl::Now() - start);
  }

  const Settings& settings_;
  std::vector<Client> clients_;
};

absl::Status Run(const Settings& settings) {
  std::vector<Client> clients;
  for (int i = 0; i < settings.clients; ++i) {
    GPUDICT_ASSIGN_OR_RETURN(Client client, Client::Connect(settings.connection));
    clients.push_back(std::move(client));
  }
  absl::PrintF(
      "Rows a second on %s dictionaries of %d entries (vectors: 1 Mi), with keys of 8 or 20 "
      "bytes.\n"
      "\"new\" is one client filling an empty dictionary; elsewhere every key is present.\n\n",
      settings.is_volatile ? "volatile" : "durable", settings.entries);
  absl::PrintF(
      "| %-36s | Clients |    1 a call | 1 Ki a call |       64 Ki |        1 Mi "
      "|\n|---|--:|--:|--:|--:|--:|\n",
      "Work");
  Benchmark benchmark(settings, std::move(clients));
  const Type integer{Element::kInt64};
  for (const Type& key : {integer, Type{Element::kString}}) {
    GPUDICT_RETURN_IF_ERROR(benchmark.RunMap(key, integer));
    GPUDICT_RETURN_IF_ERROR(benchmark.RunEncoder(key));
  }
  return benchmark.RunMap(integer, {Element::kFloat32, 64});
}

}  // namespace
}  // namespace gpudict::client

int main(int argc, char** argv) {
  gpudict::client::Settings settings;
  CLI::App app("Measures a running gpudict server, in temporary dictionaries.");
  app.option_defaults()->always_capture_default();
  app.add_option("server,--server", settings.connection.server, "HOST:PORT");
  app.add_option("--entries", settings.entries, "Entries in each dictionary")
      ->check(CLI::Range(uint64_t{1} << 20, uint64_t{1} << 32));
  app.add_option("--clients", settings.clients, "Clients in the rows that have several")
      ->check(CLI::Range(1, 1024));
  app.add_option("--seconds", settings.seconds, "Time for each cell")
      ->check(CLI::Range(0.0, 600.0));
  app.add_option("--connections", settings.connection.connections, "Connections of each client");
  app.add_option("--call-bytes", settings.connection.call_bytes,
                 "Size that the client cuts calls to");
  app.add_flag("--volatile", settings.is_volatile, "Keep the dictionaries off the disk");
  CLI11_PARSE(app, argc, argv);
  const absl::Status status = gpudict::client::Run(settings);
  if (!status.ok()) absl::FPrintF(stderr, "\n%s\n", status.ToString());
  return status.ok() ? EXIT_SUCCESS : EXIT_FAILURE;
}
