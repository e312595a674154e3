#include <cmath>
#include <limits>
#include <map>

#include "absl/strings/str_cat.h"
#include "tests/conformance/fixture.h"
#include "tests/conformance/reference.h"

namespace gpudict::testing {
namespace {

constexpr std::array<std::string_view, 11> kNumberTypes = {"int8",    "int16",   "int32",  "int64",
                                                           "uint8",   "uint16",  "uint32", "uint64",
                                                           "float16", "float32", "float64"};

Column Cycle(int64_t period, int64_t rows) {
  std::vector<int64_t> numbers(rows);
  for (int64_t i = 0; i < rows; ++i) numbers[i] = i % period;
  return Numbers(std::move(numbers));
}

Column Reshape(const Column& scalars, uint32_t dimension) {
  Column::Layout layout = scalars.layout();
  layout.dimension = dimension;
  layout.rows /= std::max(dimension, 1U);
  return Column(layout, std::make_shared<Column>(scalars));
}

TEST_P(Conformance, CountsAreExactOnEveryRun) {
  for (int run = 0; run < 5; ++run) {
    const Dictionary counts = Create(MapOf("int64", "int64"));
    EXPECT_EQ(Must(counts.Accumulate(Cycle(100, 100'000), Range(1, 100'000, 0))), 100);
    EXPECT_EQ(Exported(counts), (Entries{Range(0, 100), Range(1000, 100, 0)}));
  }
}

TEST_P(Conformance, SumsWorkForEveryNumberAndVector) {
  for (const std::string_view type : kNumberTypes) {
    for (const uint32_t dimension : {0, 3}) {
      SCOPED_TRACE(absl::StrCat(type, "[", dimension, "]"));
      Spec spec = Volatile(MapOf("int64", type));
      spec.value->dimension = dimension;
      const Dictionary sums = Create(spec);
      const int64_t width = std::max(dimension, 1U);
      // Each of 5 keys gets the same row 4 times a call, and every sum is exact in every type.
      const Column values = Reshape(Cycle(5 * width, 20 * width), dimension);
      EXPECT_EQ(Must(sums.Accumulate(Cycle(5, 20), values)), 5);
      EXPECT_EQ(Must(sums.Accumulate(Cycle(5, 20), values)), 0);
      EXPECT_EQ(Must(sums.Find(Range(0, 5))),
                Must(Convert(Reshape(Range(0, 5 * width, 8), dimension), *spec.value)));
    }
  }
}

TEST_P(Conformance, IntegerSumsWrapWithoutTouchingNeighbours) {
  for (const std::string_view type : std::span(kNumberTypes).first(8)) {
    SCOPED_TRACE(type);
    const Dictionary sums = Create(Volatile(MapOf("int64", absl::StrCat(type, "[2]"))));
    const size_t width = WidthOf(sums.spec().value->element);
    const std::string zero(width, '\0');
    const std::string one = '\x01' + zero.substr(1);
    const std::string all_ones(width, '\xff');
    const std::string largest_signed = all_ones.substr(1) + '\x7f';
    Must(sums.Accumulate(Ints({0, 1, 0, 1}),
                         ColumnOf(*sums.spec().value, {all_ones + one, largest_signed + zero,
                                                       one + zero, one + zero})));
    EXPECT_EQ(Exported(sums).values,
              ColumnOf(*sums.spec().value, {zero + one, zero.substr(1) + '\x80' + zero}));
  }
}

TEST_P(Conformance, MinAndMaxFollowTheSortOrder) {
  Random random(1);
  for (const std::string_view type : kNumberTypes) {
    for (const Reduction reduction : {Reduction::kMin, Reduction::kMax}) {
      SCOPED_TRACE(absl::StrCat(type, reduction == Reduction::kMin ? " min" : " max"));
      const Dictionary map = Create(Volatile(MapOf("string", type)));
      const Order before{map.spec().value->element};
      RowSource key_source(map.spec().key, 400, random);
      RowSource value_source(*map.spec().value, 6, random);
      std::map<std::string, std::string> model;
      for (int call = 0; call < 2; ++call) {
        const Rows keys = key_source.Draw(500);
        const Rows values = value_source.Draw(500);
        for (size_t i = 0; i < keys.size(); ++i) {
          std::string& best = model.emplace(*keys[i], *values[i]).first->second;
          best = reduction == Reduction::kMin ? std::min(best, *values[i], before)
                                              : std::max(best, *values[i], before);
        }
        Must(map.Accumulate(Strings(keys), ColumnOf(*map.spec().value, values), reduction));
      }
      EXPECT_EQ(Exported(map), EntriesOf(map.spec(), {model.begin(), model.end()}));
    }
  }
}

TEST_P(Conformance, VectorsAreReducedElementByElement) {
  const Dictionary map = Create(MapOf("int64", "float32[3]"));
  const Column rows = Numbers<float>({1, 5, 0.0, 2, -4, -0.0}, 3);
  Must(map.Accumulate(Ints({0, 0}), rows, Reduction::kMin));
  Must(map.Accumulate(Ints({1, 1}), rows, Reduction::kMax));
  EXPECT_EQ(Exported(map).values, Numbers<float>({1, -4, -0.0, 2, 5, 0.0}, 3));
}

TEST_P(Conformance, NanOfEitherSignIsAboveEverythingAndSumsKeepNegativeZero) {
  constexpr double kNan = std::numeric_limits<double>::quiet_NaN();
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  const Dictionary map = Create(MapOf("int64", "float64"));
  Must(map.Accumulate(Ints({0, 0}), Numbers<double>({-kNan, kInfinity}), Reduction::kMin));
  Must(map.Accumulate(Ints({1, 2, 2, 3, 3}), Numbers<double>({-0.0, -0.0, -0.0, -0.0, 0.0})));
  EXPECT_EQ(Exported(map).values, Numbers<double>({kInfinity, -0.0, -0.0, 0.0}));
  Must(map.Accumulate(Ints({0}), Numbers<double>({-kNan}), Reduction::kMax));
  Must(map.Accumulate(Ints({1}), Numbers<double>({kNan})));
  const Column nans = Must(map.Find(Ints({0, 1})));
  EXPECT_TRUE(std::isnan(*nans.Get<double>(0)) && std::isnan(*nans.Get<double>(1)));
}

TEST_P(Conformance, ErasedSumStartsAgain) {
  const Dictionary sums = Create(MapOf("int64", "int32"));
  Must(sums.Accumulate(Range(0, 100), Range(50, 100, 0)));
  Must(sums.Erase(Range(0, 100)));
  EXPECT_EQ(Must(sums.Accumulate(Range(0, 100), Range(1, 100, 0))), 100);
  EXPECT_EQ(Exported(sums).values, Numbers(std::vector<int32_t>(100, 1)));
}

}  // namespace
}  // namespace gpudict::testing
