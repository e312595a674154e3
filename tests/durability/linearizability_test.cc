// Concurrent calls are atomic and linearizable, also while tables are rebuilt and snapshots taken.
#include "tests/durability/linearizability.h"

#include <algorithm>
#include <atomic>
#include <optional>
#include <random>
#include <thread>

#include "client/cpp/client.h"
#include "tests/durability/simulated_server.h"

namespace gpudict::testing {
namespace {

using Integers = std::vector<int64_t>;
using Results = std::vector<std::optional<int64_t>>;
using Replay = std::function<bool(SequentialState&)>;

Results ToResults(const Column& column) {
  Results results(column.rows());
  for (uint64_t row = 0; row < column.rows(); ++row) results[row] = column.Get<int64_t>(row);
  return results;
}

Replay Found(const Integers& keys, const Results& reply) {
  return [=](const SequentialState& state) {
    return std::ranges::equal(keys, reply, [&](int64_t key, std::optional<int64_t> value) {
      return state.entries.contains(key) ? value == state.entries.at(key) : !value;
    });
  };
}

// `merge` gives a present key's new value from its old one and the row's.
Replay Stored(const Integers& keys, const Integers& values, uint64_t inserted,
              int64_t (*merge)(int64_t, int64_t)) {
  return [=](SequentialState& state) {
    const size_t before = state.entries.size();
    for (size_t row = 0; row < keys.size(); ++row) {
      const auto [entry, is_new] = state.entries.emplace(keys[row], values[row]);
      if (!is_new) entry->second = merge(entry->second, values[row]);
    }
    return state.entries.size() - before == inserted;
  };
}

int64_t Keep(int64_t stored, int64_t /*given*/) { return stored; }
int64_t Replace(int64_t /*stored*/, int64_t given) { return given; }
int64_t Add(int64_t stored, int64_t given) { return stored + given; }

Replay Erased(const Integers& keys, uint64_t erased) {
  return [=](SequentialState& state) {
    uint64_t count = 0;
    for (const int64_t key : keys) count += state.entries.erase(key);
    return count == erased;
  };
}

Replay Assigned(const Integers& keys, const Results& codes) {
  return [=](SequentialState& state) {
    for (const int64_t key : keys) {
      state.next_code += state.entries.emplace(key, state.next_code).second;
    }
    return Found(keys, codes)(state);
  };
}

Replay Listed(const Entries& entries) {
  std::map<int64_t, int64_t> all;
  for (uint64_t row = 0; row < entries.keys.rows(); ++row) {
    all[*entries.keys.Get<int64_t>(row)] = *entries.values.Get<int64_t>(row);
  }
  return [=](const SequentialState& state) { return state.entries == all; };
}

absl::StatusOr<Replay> MakeRandomCall(const Dictionary& dictionary, std::mt19937& random) {
  Integers keys(1 + random() % 4);
  Integers values(keys.size());
  std::ranges::generate(keys, [&] { return random() % 6; });
  std::ranges::generate(values, std::ref(random));
  const Column key_column = Column::View(keys);
  const Column value_column = Column::View(values);

  const uint32_t choice = random() % 10;
  if (choice == 0) {
    GPUDICT_ASSIGN_OR_RETURN(ExportStream stream, dictionary.Export());
    GPUDICT_ASSIGN_OR_RETURN(const Entries entries, stream.ReadAll());
    return Listed(entries);
  }
  if (choice <= 3) {
    GPUDICT_ASSIGN_OR_RETURN(const Column found, dictionary.Find(key_column));
    return Found(keys, ToResults(found));
  }
  if (choice <= 5) {
    GPUDICT_ASSIGN_OR_RETURN(const uint64_t erased, dictionary.Erase(key_column));
    return Erased(keys, erased);
  }
  if (dictionary.spec().encoder) {
    GPUDICT_ASSIGN_OR_RETURN(const Encoded encoded, dictionary.Encode(key_column));
    return Assigned(keys, ToResults(encoded.codes));
  }
  GPUDICT_ASSIGN_OR_RETURN(const uint64_t inserted,
                           choice == 6   ? dictionary.Insert(key_column, value_column)
                           : choice == 7 ? dictionary.Accumulate(key_column, value_column)
                                         : dictionary.Upsert(key_column, value_column));
  return Stored(keys, values, inserted, choice == 6 ? Keep : choice == 7 ? Add : Replace);
}

History Record(const Client& client, const Dictionary& dictionary, uint64_t seed) {
  constexpr int kThreads = 6;
  constexpr int kCallsPerThread = 60;
  History history(kThreads);
  std::atomic<uint64_t> clock = 0;
  const std::jthread disturber([&](const std::stop_token& stop) {
    for (uint64_t i = 0; !stop.stop_requested(); ++i) {
      EXPECT_OK(dictionary.Rehash(i % 2 == 0 ? 4096 : 1));
      EXPECT_OK(client.Snapshot());
    }
  });
  InParallel(kThreads, [&](int thread) {
    std::mt19937 random(seed * kThreads + thread);
    for (int i = 0; i < kCallsPerThread; ++i) {
      const uint64_t start = clock++;
      Replay replay = Must(MakeRandomCall(dictionary, random));
      history[thread].push_back({start, clock++, std::move(replay)});
    }
  });
  return history;
}

using LinearizabilityTest = SimulatedServerTest;

TEST_F(LinearizabilityTest, MapsAndEncodersAcrossRehashesAndSnapshots) {
  ASSERT_OK(Restart());
  ASSERT_OK_AND_ASSIGN(const Client client, Client::Connect({.server = running->address()}));
  for (uint64_t seed = 0; seed < QuickOrLong(10, 500); ++seed) {
    const Spec spec = seed % 2 == 0 ? MapOf("int64", "int64") : EncoderOf("int64");
    ASSERT_OK_AND_ASSIGN(const Dictionary dictionary, client.Create("subject", spec));
    EXPECT_TRUE(IsLinearizable(Record(client, dictionary, seed))) << "seed " << seed;
    ASSERT_OK(dictionary.Drop());
  }
}

TEST(CheckerTest, AReadMayMissAWriteOnlyWhileTheyOverlap) {
  const RecordedCall write{1, 4, Stored({7}, {1}, 1, Replace)};
  const Replay miss = Found({7}, {std::nullopt});
  EXPECT_TRUE(IsLinearizable({{write}, {{2, 3, miss}}}));
  EXPECT_FALSE(IsLinearizable({{write}, {{5, 6, miss}}}));
}

TEST(CheckerTest, RejectsHalfAWriteAWriteUnseenAgainAndACodeGivenTwice) {
  const RecordedCall write{1, 9, Stored({7, 8}, {1, 1}, 2, Replace)};
  EXPECT_FALSE(IsLinearizable({{write}, {{2, 3, Found({7, 8}, {1, std::nullopt})}}}));
  EXPECT_FALSE(
      IsLinearizable({{write}, {{2, 3, Found({7}, {1})}}, {{4, 5, Found({7}, {std::nullopt})}}}));
  EXPECT_FALSE(IsLinearizable({{{1, 4, Assigned({7}, {0})}}, {{2, 3, Assigned({8}, {0})}}}));
}

}  // namespace
}  // namespace gpudict::testing
