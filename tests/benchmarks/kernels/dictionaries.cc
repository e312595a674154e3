// Encoders, vectors, segments and many small dictionaries.
#include "absl/strings/str_cat.h"
#include "core/dictionary/encoder.h"
#include "core/dictionary/segments.h"
#include "tests/benchmarks/kernels/bench.h"
#include "tests/benchmarks/kernels/workload.h"

namespace gpudict::bench {

using Order = Items::Order;

void BenchEncode(Bench& bench) {
  Device& device = bench.device();
  const uint64_t rows = bench.rows();
  for (const Type type : {kInt64Type, Type{Element::kString}}) {
    std::unique_ptr<Encoder> encoder;
    Column result;
    const auto renew = [&] {
      encoder.reset();
      encoder = Must(Encoder::Create(device, {type}, {}));
    };
    const auto time = [&](std::string_view name, Items items, absl::FunctionRef<void()> prepare) {
      const Column keys = Generate(device, type, items);
      const auto encode = [&] { result = Must(encoder->Encode(keys.view(), kOnDevice)).codes; };
      bench.ReportRate(absl::StrCat("encode ", type.Name(), ": ", name), rows,
                       bench.Seconds(encode, prepare));
    };
    time("zipf, into an empty encoder", {rows, Order::kZipf}, renew);
    Require(Matches(device, Must(encoder->Decode(result.view(), kOnDevice)), {rows, Order::kZipf}),
            "encode");
    time("all new, with growth", {rows}, renew);
    const Items shuffled{rows, Order::kShuffled};
    time("all known", shuffled, [] {});
    Require(Matches(device, result, shuffled, Spread::kSequential), "encode");

    Column keys;
    const double decode =
        bench.Seconds([&] { keys = Must(encoder->Decode(result.view(), kOnDevice)); });
    Require(Matches(device, keys, shuffled), "decode");
    bench.ReportRate(absl::StrCat("decode ", type.Name()), rows, decode);
  }
}

void BenchVectors(Bench& bench) {
  Device& device = bench.device();
  const Type type{Element::kFloat32, 64};
  const uint64_t rows = bench.rows() / 5;
  const auto map = Must(Map::Create(device, {kInt64Type, type}));
  {
    const Column keys = Generate(device, kInt64Type, {rows});
    const Column values = Generate(device, type, {rows});
    const Write write{WriteMode::kUpsert, keys.view(), values.view()};
    bench.ReportRate("float32[64]: overwrite", rows,
                     bench.Seconds([&] { Must(map->Apply(write, kOnDevice)); }));
  }
  const Items shuffled{rows, Order::kShuffled};
  const Column keys = Generate(device, kInt64Type, shuffled);
  Column found;
  const double seconds =
      bench.Seconds([&] { found = Must(map->Find(keys.view(), kOnDevice)); }, [&] { found = {}; });
  Require(Matches(device, found, shuffled), "vectors");
  bench.ReportRate("float32[64]: find", rows, seconds);
}

void BenchSegments(Bench& bench) {
  Device& device = bench.device();
  for (const uint64_t length : {1 << 10, 1 << 16}) {
    const uint64_t rows = bench.rows() / length * length;
    std::vector<uint64_t> offsets;
    for (uint64_t row = 0; row <= rows; row += length) offsets.push_back(row);
    for (const uint64_t distinct : {length / 8, length}) {
      const Items items{rows, Order::kRising, 0, distinct};
      const Column keys = Generate(device, kInt64Type, items);
      EncodedSegments encoded;
      const double seconds =
          bench.Seconds([&] { encoded = Must(EncodeSegments(device, keys.view(), offsets, {})); });
      Require(Matches(device, encoded.indices, items, Spread::kSequential) &&
                  Matches(device, encoded.dictionaries,
                          {rows / length * distinct, Order::kRising, 0, distinct}),
              "segments");
      bench.ReportRate(absl::StrCat("segments of ", length, " rows, ", distinct, " distinct"), rows,
                       seconds);
    }
  }
}

void BenchSmallDictionaries(Bench& bench) {
  Device& device = bench.device();
  const Column rows = Generate(device, kInt64Type, {100});
  std::vector<std::unique_ptr<Map>> maps(10'000);
  for (auto& map : maps) {
    map = Must(Map::Create(device, {kInt64Type, kInt64Type}));
    Must(map->Apply({WriteMode::kInsert, rows.view(), rows.view()}, kOnDevice));
    Require(map->stats().size == rows.rows, "small dictionaries");
  }
  device.Trim();
  bench.Report("10000 maps of 100 int64 pairs: device memory",
               static_cast<double>(device.reserved_bytes()) / (1 << 20), "MiB");
}

}  // namespace gpudict::bench
