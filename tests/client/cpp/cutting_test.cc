// Input larger than a call.
#include <algorithm>

#include "tests/client/cpp/fixture.h"

namespace gpudict::testing {
namespace {

class Cutting : public ClientTest {
 protected:
  // Not a multiple of 8, so that validity bits shift.
  Client cutter = ConnectTo(*server, {.call_rows = 37});
};

TEST_F(Cutting, KeepsRowOrderNullsAndCounts) {
  const Dictionary encoder = Must(cutter.Create("d", EncoderOf("string")));
  Rows keys;
  std::vector<std::optional<int64_t>> codes;
  std::vector<bool> found;
  for (int64_t row = 0, next = 0; row < 3000; ++row) {
    found.push_back(row % 7 != 0);
    codes.push_back(found.back() ? std::optional(next++ % 1000) : kNull);
    keys.push_back(found.back() ? std::optional(std::to_string(*codes.back())) : kNull);
  }
  const Encoded encoded = Must(encoder.Encode(Strings(keys)));
  EXPECT_EQ(Must(encoder.GetInfo()).calls, (3000 + 36) / 37);
  EXPECT_EQ(encoded.codes, Ints(codes));
  EXPECT_EQ(encoded.inserted, 1000);
  EXPECT_EQ(Must(encoder.Find(Strings(keys).Slice(5, 2000))), Ints(codes).Slice(5, 2000));
  EXPECT_EQ(Must(encoder.Decode(encoded.codes)), Strings(keys));
  EXPECT_EQ(Must(encoder.Contains(Strings(keys))), found);
  EXPECT_EQ(Must(encoder.Erase(Strings(keys))), 1000);
}

TEST_F(Cutting, LeavesTheSameDuplicateWinning) {
  const Dictionary map = Must(cutter.Create("d", MapOf("int64", "int64")));
  EXPECT_EQ(Must(map.Upsert(Range(1, 2000, 0), Range(0, 2000))), 1);
  EXPECT_EQ(Must(map.InsertAndFind(Range(2, 2000, 0), Range(5, 2000))).values, Range(5, 2000, 0));
  EXPECT_EQ(Exported(map).values, Ints({1999, 5}));
}

TEST_F(Cutting, MindsTheBytesOfRequestsAndOfReplies) {
  const Dictionary map =
      Must(ConnectTo(*server, {.call_bytes = 100'000}).Create("d", MapOf("int32", "float32[249]")));
  Must(map.Upsert(Range(0, 1000), Numbers(std::vector<float>(249'000), 249)));
  EXPECT_EQ(Must(map.GetInfo()).calls, 10);
  Must(map.Find(Range(0, 1000)));
  EXPECT_EQ(Must(map.GetInfo()).calls, 20);
}

TEST_F(Cutting, FindsBadRowsBeforeSendingAny) {
  const Dictionary map = Must(cutter.Create("d", MapOf("string", "int8")));
  const Column ones = Range(1, 1000, 0);
  const auto keys_ending_in = [](const std::string& last) {
    Rows keys(999, "k");
    keys.emplace_back(last);
    return Strings(keys);
  };
  EXPECT_REFUSED(map.Upsert(Numerals(0, 1000).WithNulls({999}), ones), kNullNotAllowed, 999);
  EXPECT_REFUSED(map.Upsert(Numerals(0, 1000), ones.WithNulls({998})), kNullNotAllowed, 998);
  EXPECT_REFUSED(map.Upsert(Numerals(0, 1000), Range(0, 1000)), kTypeMismatch, 128);
  EXPECT_REFUSED(map.Upsert(keys_ending_in(std::string((64 << 10) + 1, 'k')), ones), kRowTooLarge,
                 999);
  EXPECT_REFUSED(map.Upsert(keys_ending_in("\xff"), ones), kMalformedColumn, 999);
  EXPECT_REFUSED(map.Upsert(Strings({"\xc3", "\xa9"}), Ints({1, 1})), kMalformedColumn, 0);
  EXPECT_REFUSED(map.Upsert(Numerals(0, 999), ones), kLengthMismatch);
  EXPECT_REFUSED(map.Upsert(Numerals(0, 1000)), kInvalidRequest);
  const std::vector<int64_t> falling = {0, 2, 1};
  EXPECT_REFUSED(
      map.Erase(Column(
          {.element = Element::kString, .rows = 2, .data = "ab", .offsets = falling.data()})),
      kMalformedColumn, 1);
  EXPECT_EQ(Must(map.GetInfo()).calls, 0);
}

TEST_F(Cutting, RefusalNamesTheCallersRowAndLeavesAPrefix) {
  const Dictionary encoder = Must(cutter.Create("d", EncoderOf("int64")));
  Must(encoder.Import(Ints({500}), Ints({5000})));
  EXPECT_REFUSED(encoder.Import(Range(0, 1000), Range(0, 1000)), kDuplicateEntry, 500);
  EXPECT_EQ(Exported(encoder, {.sort_by = SortBy::kKey, .to_key = Ints({500})}).keys,
            Range(0, 500 / 37 * 37));
  EXPECT_EQ(SizeOf(encoder), 500 / 37 * 37 + 1);
  EXPECT_OK(encoder.Import(Ints({-1}), Ints({6000})));
}

TEST_F(Cutting, HalvesCallsWhoseReplyIsTooLarge) {
  const Dictionary map = Must(client.Create("d", Volatile(MapOf("int64", "string"))));
  const Column large = Numerals(1, 1, 1 << 20);
  Must(map.Upsert(Ints({1}), large));
  const auto expect_all_large = [&](const Column& values) {
    ASSERT_EQ(values.rows(), 260);
    for (uint64_t row = 0; row < values.rows(); ++row) ASSERT_EQ(values.Slice(row, 1), large);
  };
  expect_all_large(Must(map.Find(Range(1, 260, 0))));
  expect_all_large(Must(map.InsertAndFind(Range(1, 260, 0), Numerals(0, 260))).values);
}

// Under ASan, this catches gRPC reading a buffer after the call that lent it has failed.
TEST_F(Cutting, LetsGoOfTheCallersBuffersBeforeReturning) {
  const Dictionary map = Must(client.Create("d", MapOf("int64", "int64")));
  Must(map.Drop());
  for (int i = 0; i < 3; ++i) {
    const std::vector<int64_t> numbers(3'000'000);
    EXPECT_REFUSED(map.Upsert(Column::View(numbers), Column::View(numbers)), kDictionaryNotFound);
  }
}

}  // namespace
}  // namespace gpudict::testing
