// Publishing a dictionary by renaming, and what open handles then do.
#include <algorithm>
#include <atomic>

#include "client/cpp/staging.h"
#include "tests/client/cpp/fixture.h"

namespace gpudict::testing {
namespace {

class Replacement : public ClientTest {
 protected:
  void Publish(const Spec& spec, const Column& keys, const Column& values) {
    Staging staging = Must(Staging::Begin(client, "d", spec, true));
    Must(staging.dictionary().Upsert(keys, values));
    Must(staging.Publish());
  }

  const Spec integers = MapOf("int64", "int64");
};

TEST_F(Replacement, ReadsFollowTheNameAndWritesDoNot) {
  const Dictionary handle = Must(client.Create("d", integers));
  const Dictionary pinned = handle.Pinned();
  Publish(integers, Ints({1}), Ints({2}));
  EXPECT_EQ(Must(handle.Find(Ints({1}))), Ints({2}));
  EXPECT_EQ(Must(handle.Contains(Ints({1}))), std::vector{true});
  EXPECT_EQ(Exported(handle).values, Ints({2}));
  EXPECT_REFUSED(handle.Upsert(Ints({1}), Ints({3})), kDictionaryReplaced);
  EXPECT_REFUSED(pinned.Find(Ints({1})), kDictionaryReplaced);
  EXPECT_REFUSED(pinned.Export(), kDictionaryReplaced);
}

TEST_F(Replacement, ReadsDoNotFollowToOtherTypes) {
  Spec durations = integers;
  durations.key.logical = {.kind = LogicalType::Kind::kDuration,
                           .unit = LogicalType::Unit::kSecond};
  const Dictionary handle = Must(client.Create("d", integers));
  for (const Spec& spec : {MapOf("int32", "int64"), MapOf("int64", "int32"), durations}) {
    Publish(spec, Ints({1}), Ints({2}));
    EXPECT_REFUSED(handle.Find(Ints({1})), kDictionaryReplaced);
    EXPECT_REFUSED(handle.Export(), kDictionaryReplaced);
  }
}

TEST_F(Replacement, OneFindNeverMixesTwoDictionaries) {
  const Column keys = Range(0, 1000);
  Publish(integers, keys, Range(0, 1000, 0));
  const Dictionary handle = Must(ConnectTo(*server, {.call_rows = 10}).Open("d"));
  std::atomic<bool> publishing = true;
  InParallel(3, [&](int me) {
    for (int version = 1; me == 0 && version <= 50; ++version)
      Publish(integers, keys, Range(version, 1000, 0));
    if (me == 0) publishing = false;
    do {
      const Column values = Must(handle.Find(keys));
      ASSERT_EQ(values, Range(*values.Get<int64_t>(0), 1000, 0));
    } while (publishing);
  });
}

TEST_F(Replacement, UnpublishedStagingLeavesNothing) {
  {
    Staging staging = Must(Staging::Begin(client, "d", integers, false));
    EXPECT_REFUSED(client.Open("d"), kDictionaryNotFound);
    Must(client.Create("d", SetOf("string")));
    EXPECT_REFUSED(staging.Publish(), kDictionaryExists);
  }
  EXPECT_REFUSED(Staging::Begin(client, "d", integers, false), kDictionaryExists);
  EXPECT_REFUSED(Staging::Begin(client, "\xff", integers, true), kInvalidRequest);
  EXPECT_EQ(Must(client.List()).size(), 1);
}

TEST_F(Replacement, ImportAppearsWholeOrNotAtAll) {
  const Client cutter = ConnectTo(*server, {.call_rows = 2});
  const Dictionary first =
      Must(cutter.Import("d", EncoderOf("string"), Strings({"a", "b", "c"}), Ints({7, 3, 5})));
  EXPECT_EQ(first.spec().encoder->next_code, 8);
  EXPECT_REFUSED(
      cutter.Import("d", EncoderOf("string"), Strings({"x", "y", "x"}), Ints({0, 1, 2}), true),
      kDuplicateEntry, 2);
  EXPECT_EQ(Must(first.Pinned().Decode(Ints({3, 5, 7}))), Strings({"b", "c", "a"}));
  EXPECT_EQ(Must(client.List()).size(), 1);
}

}  // namespace
}  // namespace gpudict::testing
