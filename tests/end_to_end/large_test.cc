// Sizes that need a large machine. Runs only with GPUDICT_LARGE=1. GPUDICT_DEVICE chooses the
// device (default cuda), and GPUDICT_LARGE_SCALE, such as 0.001, shrinks every size.
#include <algorithm>
#include <atomic>
#include <cmath>
#include <cstdlib>
#include <thread>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/time/clock.h"
#include "client/cpp/column_builder.h"
#include "tests/support/client_testing.h"
#include "tests/support/scramble.h"

namespace gpudict::testing {
namespace {

std::string Setting(const char* name, const char* fallback) {
  const char* value = std::getenv(name);
  return value == nullptr ? fallback : value;
}

int64_t Scaled(double size) {
  return std::llround(size * std::stod(Setting("GPUDICT_LARGE_SCALE", "1")));
}

constexpr int kChunks = 64;
constexpr int kClients = 4;

struct Chunk {
  int index;
  int64_t first;
  int64_t rows;
};

void ForEachChunk(int64_t rows, int threads, const std::function<void(Chunk)>& work) {
  std::atomic<int> next = 0;
  InParallel(threads, [&](int) {
    for (int i = next++; i < kChunks; i = next++) {
      work({i, rows * i / kChunks, rows * (i + 1) / kChunks - rows * i / kChunks});
    }
  });
}

// A column of `number(i)` for each row i of the chunk.
template <typename Make>
Column NumbersFor(Chunk chunk, Make number) {
  std::vector<decltype(number(0))> numbers(chunk.rows);
  for (int64_t i = 0; i < chunk.rows; ++i) numbers[i] = number(chunk.first + i);
  return Column::Of(std::move(numbers));
}

// Columns of `text(i)` for each of `rows` rows, a chunk each.
template <typename Make>
std::vector<Column> StringsFor(int64_t rows, Make text) {
  std::vector<Column> chunks(kChunks);
  ForEachChunk(rows, static_cast<int>(std::thread::hardware_concurrency()), [&](Chunk chunk) {
    ColumnBuilder builder(Element::kString);
    for (int64_t i = 0; i < chunk.rows; ++i) builder.Append(text(chunk.first + i));
    chunks[chunk.index] = std::move(builder).Finish();
  });
  return chunks;
}

// Keys that rise strictly are distinct. So if there are as many as expected, and each is an
// expected entry, then the export is exactly the expected entries in order.
template <typename Key, typename Value, typename IsExpected>
void CheckSortedExport(const Dictionary& dictionary, int64_t expected_rows,
                       IsExpected is_expected) {
  ExportStream stream = Must(dictionary.Export({.sort_by = SortBy::kKey}));
  int64_t rows = 0;
  Key previous{};
  while (const std::optional<Entries> piece = Must(stream.Next())) {
    const std::span<const Value> values = piece->values.numbers<Value>();
    for (uint64_t i = 0; i < values.size(); ++i, ++rows) {
      Key key;
      if constexpr (Number<Key>) {
        key = piece->keys.numbers<Key>()[i];
      } else {
        key = piece->keys.bytes(i);
      }
      if ((rows > 0 && key <= previous) || !is_expected(key, values[i]))
        FAIL() << "wrong entry at row " << rows;
      previous = std::move(key);
    }
  }
  EXPECT_EQ(rows, expected_rows);
}

class Large : public ::testing::Test {
 protected:
  void SetUp() override {
    if (Setting("GPUDICT_LARGE", "") != "1")
      GTEST_SKIP() << "set GPUDICT_LARGE=1 on a large machine";
    server = Must(TestServer::Start({.device = Setting("GPUDICT_DEVICE", "cuda")}));
    Report("start");
  }

  Dictionary Create(const Spec& spec, uint64_t capacity = 0) {
    return Must(ConnectTo(*server).Create("d", spec, capacity));
  }

  // Prints the time since the last report.
  void Report(std::string_view step, int64_t rows = 0) {
    const double seconds =
        absl::ToDoubleSeconds(absl::Now() - std::exchange(last_report_, absl::Now()));
    absl::PrintF("  %-28s %7.2f s%s\n", step, seconds,
                 rows == 0 ? "" : absl::StrFormat(" %9.3f M rows/s", rows / seconds / 1e6));
    std::fflush(stdout);
  }

  static Info Describe(const Dictionary& dictionary) {
    Info info = Must(dictionary.GetInfo());
    absl::PrintF("  %s: %d entries, %d slots, %d bytes, %d rehashes, %d calls, %d launches\n",
                 info.device, info.size, info.capacity, info.bytes, info.rehashes, info.calls,
                 info.launches);
    return info;
  }

  std::unique_ptr<TestServer> server;

 private:
  absl::Time last_report_ = absl::Now();
};

TEST_F(Large, DurableMapGrowsTo100MillionLosesHalfAndExportsTheRest) {
  const int64_t rows = Scaled(100e6) / 2 * 2;
  const Dictionary map = Create(MapOf("int64", "int64"));
  ForEachChunk(rows, kClients, [&](Chunk chunk) {
    EXPECT_EQ(Must(map.Insert(NumbersFor(chunk, Scramble), Range(chunk.first, chunk.rows))),
              chunk.rows);
  });
  Report("generate and insert", rows);
  const Info full = Describe(map);
  EXPECT_EQ(full.size, rows);
  EXPECT_GT(full.rehashes, 0);

  ForEachChunk(rows / 2, kClients, [&](Chunk chunk) {
    EXPECT_EQ(Must(map.Erase(NumbersFor(chunk, [](int64_t i) { return Scramble(2 * i); }))),
              chunk.rows);
  });
  Report("erase", rows / 2);
  EXPECT_EQ(Describe(map).size, rows / 2);

  ForEachChunk(rows, 2 * kClients, [&](Chunk chunk) {
    const Column found = Must(map.Find(NumbersFor(chunk, Scramble)));
    for (int64_t i = chunk.first; i < chunk.first + chunk.rows; ++i) {
      if (found.Get<int64_t>(i - chunk.first) != (i % 2 == 1 ? std::optional(i) : kNull))
        FAIL() << "key " << i;
    }
  });
  Report("find and check", rows);

  CheckSortedExport<int64_t, int64_t>(map, rows / 2, [&](int64_t key, int64_t value) {
    return value % 2 == 1 && value < rows && key == Scramble(value);
  });
  Report("export sorted and check", rows / 2);
}

TEST_F(Large, SingleKeyClientsShareLaunches) {
  constexpr int kThreads = 256;
  const int64_t calls_each = std::max<int64_t>(Scaled(400), 10);
  const Dictionary map = Create(MapOf("int64", "int64"));
  std::vector<Dictionary> handles;
  handles.reserve(kThreads);
  for (int i = 0; i < kThreads; ++i)
    handles.push_back(Must(ConnectTo(*server, {.connections = 1}).Open("d")));
  Report("connect");
  InParallel(kThreads, [&](int me) {
    for (int64_t i = me * calls_each; i < (me + 1) * calls_each; ++i) {
      ASSERT_EQ(Must(handles[me].Upsert(Range(Scramble(i), 1), Range(i, 1))), 1);
    }
  });
  Report("upsert", kThreads * calls_each);
  Describe(map);
  InParallel(kThreads, [&](int me) {
    for (int64_t i = me; i < kThreads * calls_each; i += kThreads) {
      ASSERT_EQ(Must(handles[me].Find(Range(Scramble(i), 1))).Get<int64_t>(0), i);
    }
  });
  Report("find", kThreads * calls_each);
  const Info info = Describe(map);
  EXPECT_EQ(info.calls, 2 * kThreads * calls_each);
  EXPECT_LT(info.launches, info.calls / 2);
}

TEST_F(Large, CodesFor100MillionSkewedStringsEqualASequentialReference) {
  const int64_t rows = Scaled(100e6);
  // Zipf's law: word k has a share of about 1 / k.
  const double log_words = std::log(static_cast<double>(rows));
  const auto word_at = [&](int64_t row) {
    return static_cast<int64_t>(std::exp(
        log_words * 0x1p-64 * static_cast<double>(static_cast<uint64_t>(Scramble(row + 1)))));
  };
  const std::vector<Column> chunks = StringsFor(rows, [&](int64_t row) {
    const int64_t word = word_at(row);
    return absl::StrCat(std::string_view("https://example/").substr(word % 16), word);
  });
  Report("generate", rows);

  const Dictionary encoder = Create(EncoderOf("string"));
  std::vector<Column> codes;
  codes.reserve(chunks.size());
  for (const Column& chunk : chunks) codes.push_back(Must(encoder.Encode(chunk)).codes);
  Report("encode", rows);

  std::vector<int32_t> code_of_word(rows + 2, -1);
  int32_t next_code = 0;
  int64_t row = 0;
  for (const Column& chunk : codes) {
    ASSERT_EQ(chunk.CountNulls(), 0);
    for (const int64_t code : chunk.numbers<int64_t>()) {
      int32_t& expected = code_of_word[word_at(row++)];
      if (expected < 0) expected = next_code++;
      if (code != expected) FAIL() << "row " << row - 1 << " got " << code << ", not " << expected;
    }
  }
  Report("sequential reference", rows);
  EXPECT_EQ(row, rows);
  EXPECT_EQ(Describe(encoder).size, next_code);
  EXPECT_EQ(Must(encoder.Decode(codes.back())), chunks.back());
}

TEST_F(Large, TableOfOver2To31SlotsStaysExact) {
  const int64_t slots = Scaled(0x1p31 * 1.05);
  const int64_t rows = Scaled(30e6);
  const auto key_of = [](int64_t i) { return static_cast<int32_t>(i * 2654435761); };
  const auto value_of = [](int64_t i) { return static_cast<int32_t>(i); };
  const Dictionary map = Create(Volatile(MapOf("int32", "int32")), slots);
  ForEachChunk(rows, kClients, [&](Chunk chunk) {
    Must(map.Insert(NumbersFor(chunk, key_of), NumbersFor(chunk, value_of)));
  });
  Report("create and insert", rows);

  const auto check = [&](std::string_view stage, int64_t least_capacity) {
    SCOPED_TRACE(stage);
    const Info info = Describe(map);
    EXPECT_EQ(info.size, rows);
    EXPECT_GE(info.capacity, least_capacity);
    ForEachChunk(rows, 2 * kClients, [&](Chunk chunk) {
      EXPECT_EQ(Must(map.Find(NumbersFor(chunk, key_of))), NumbersFor(chunk, value_of));
    });
    EXPECT_EQ(Must(map.Find(NumbersFor({0, rows, rows / 10}, key_of))).CountNulls(), rows / 10);
    CheckSortedExport<int32_t, int32_t>(map, rows, [&](int32_t key, int32_t value) {
      return value >= 0 && value < rows && key == key_of(value);
    });
    Report(absl::StrCat("find and export, ", stage), rows);
  };
  check("as filled", slots);
  EXPECT_GE(Must(map.Rehash()).capacity, slots);
  EXPECT_LT(Must(map.Rehash(0)).capacity, slots / 10);
  Must(map.Rehash(slots));
  Report("rehash level, down and up");
  check("rehashed", slots);
}

TEST_F(Large, EncoderWithOver4GibOfKeysStaysExact) {
  constexpr size_t kKeyBytes = 250;
  const int64_t rows = Scaled(17.5e6);
  const auto key_of = [](int64_t i) {
    std::string key = absl::StrCat(Scramble(i));
    key.resize(kKeyBytes - 1 + i % 3, static_cast<char>('a' + i % 26));
    return key;
  };
  const std::vector<Column> chunks = StringsFor(rows, key_of);
  Report("generate", rows);
  const Dictionary encoder = Create(Volatile(EncoderOf("string")));
  ForEachChunk(rows, 1, [&](Chunk chunk) {
    ASSERT_EQ(Must(encoder.Encode(chunks[chunk.index])).codes, Range(chunk.first, chunk.rows));
  });
  Report("encode", rows);
  const Info info = Describe(encoder);
  EXPECT_EQ(info.size, rows);
  EXPECT_GE(info.bytes, rows * kKeyBytes);

  EXPECT_EQ(Must(encoder.Rehash(2 * info.capacity)).size, rows);
  Report("rehash");
  ForEachChunk(rows, kClients, [&](Chunk chunk) {
    EXPECT_EQ(Must(encoder.Find(chunks[chunk.index])), Range(chunk.first, chunk.rows));
    EXPECT_EQ(Must(encoder.Decode(Range(chunk.first, chunk.rows))), chunks[chunk.index]);
  });
  Report("find, decode and check", rows);
  CheckSortedExport<std::string, int64_t>(encoder, rows, [&](const std::string& key, int64_t code) {
    return code >= 0 && code < rows && key == key_of(code);
  });
  Report("export sorted and check", rows);
}

}  // namespace
}  // namespace gpudict::testing
