#include <cmath>
#include <limits>

#include "tests/support/client_testing.h"

namespace gpudict::testing {
namespace {

template <typename T>
using Limits = std::numeric_limits<T>;

absl::StatusOr<Column> As(const Column& column, std::string_view type) {
  return Convert(column, Must(ParseType(type)));
}

TEST(Convert, KeepsNumbersThatFit) {
  EXPECT_EQ(Must(As(Ints({-128, kNull, 127}), "int8")),
            Numbers<int8_t>({-128, 0, 127}).WithNulls({1}));
  EXPECT_EQ(Must(As(Numbers<double>({-0x1p63, 3}), "int64")), Ints({Limits<int64_t>::min(), 3}));
  EXPECT_EQ(Must(As(Numbers<uint64_t>({uint64_t{1} << 63}), "float32")), Numbers<float>({0x1p63}));
  EXPECT_EQ(Must(As(Numbers<double>({-0.0, Limits<double>::infinity()}, 2), "float32[2]")),
            Numbers<float>({-0.0, Limits<float>::infinity()}, 2));
  EXPECT_EQ(Must(As(Must(As(Ints({-2048, 65504}), "float16")), "int64")), Ints({-2048, 65504}));
  EXPECT_TRUE(std::isnan(*Must(As(Numbers<double>({std::nan("")}), "float32")).Get<float>(0)));
}

TEST(Convert, NamesTheFirstRowThatWouldChange) {
  EXPECT_REFUSED(As(Ints({0, 128, 129}), "int8"), kTypeMismatch, 1);
  EXPECT_REFUSED(As(Ints({0, -1}), "uint64"), kTypeMismatch, 1);
  EXPECT_REFUSED(As(Numbers<uint64_t>({uint64_t{1} << 63}), "int64"), kTypeMismatch, 0);
  EXPECT_REFUSED(As(Ints({(int64_t{1} << 53) + 1}), "float64"), kTypeMismatch, 0);
  EXPECT_REFUSED(As(Ints({Limits<int64_t>::max()}), "float64"), kTypeMismatch, 0);
  EXPECT_REFUSED(As(Ints({2049}), "float16"), kTypeMismatch, 0);
  for (const double number : {0.5, -0.0, 0x1p63, std::nan(""), Limits<double>::infinity()}) {
    EXPECT_REFUSED(As(Numbers<double>({number}), "int64"), kTypeMismatch, 0) << number;
  }
  EXPECT_REFUSED(As(Numbers<double>({1e300}), "float32"), kTypeMismatch, 0);
  EXPECT_REFUSED(As(Numbers<double>({1, 2, 3, 0.1}, 2), "float32[2]"), kTypeMismatch, 1);
}

TEST(Convert, IgnoresWhatLiesUnderANull) {
  EXPECT_EQ(Must(As(Ints({1000, 1}).WithNulls({0}), "uint8")),
            Numbers<uint8_t>({0, 1}).WithNulls({0}));
  EXPECT_EQ(Must(As(Ints({kNull}), "string")), Strings({kNull}));
}

TEST(Convert, MovesBytesBetweenStringsBinariesAndIds) {
  const Column text = Strings({"0123456789abcdef", kNull});
  EXPECT_EQ(Must(As(Must(As(Must(As(text, "id128")), "binary")), "string")), text);
  EXPECT_REFUSED(As(Strings({"0123456789abcdef", "short"}), "id128"), kTypeMismatch, 1);
}

TEST(Convert, NeverParsesPrintsOrReshapes) {
  EXPECT_REFUSED(As(Strings({"1"}), "int64"), kTypeMismatch);
  EXPECT_REFUSED(As(Ints({1}), "string"), kTypeMismatch);
  EXPECT_REFUSED(As(Ints({1, 2}), "int64[2]"), kTypeMismatch);
}

}  // namespace
}  // namespace gpudict::testing
