#include "client/cpp/rpc/outbox.h"

#include <deque>

#include "client/cpp/wire.h"
#include "gpudict/v1/error.pb.h"
#include "tests/support/client_testing.h"

namespace gpudict::testing {
namespace {

v1::Column PackedCopy(const Column& column) {
  Loan copies(Loan::Mode::kCopy);
  return ToWire(column, copies);
}

Column ColumnIn(const v1::Column& wire) {
  ColumnBuilder builder(static_cast<Element>(wire.element()), wire.dimension());
  Must(AppendFromWire(wire, wire.rows(), builder));
  return std::move(builder).Finish();
}

// Plays the stream, and a server whose value for each key is that key.
class OutboxTest : public ::testing::Test {
 protected:
  struct Find {
    v1::FindRequest request;
    v1::FindResponse response;
    std::optional<absl::Status> status;
  };

  // Its ID is its place in `finds`.
  Find& Add(const Column& keys, std::string_view name = "d") {
    Find& find = finds.emplace_back();
    find.request.set_name(name);
    *find.request.mutable_keys() = PackedCopy(keys);
    outbox.Add(std::make_unique<StreamCall>(
        finds.size() - 1, Method::Of(find.request), find.request, find.response, 0,
        [&find](absl::Status status) { find.status = std::move(status); }));
    return find;
  }

  v1::StreamRequest Send() {
    v1::StreamRequest message;
    outbox.Fill(message);
    return message;
  }

  static v1::StreamResult ResultOf(const v1::StreamOperation& operation) {
    v1::StreamResult result;
    result.set_id(operation.id());
    result.mutable_find()->set_instance(7);
    *result.mutable_find()->mutable_values() = operation.find().keys();
    return result;
  }

  static v1::StreamResult RefusalOf(const v1::StreamOperation& operation) {
    v1::StreamResult result;
    result.set_id(operation.id());
    result.mutable_error()->set_code(static_cast<int>(absl::StatusCode::kUnavailable));
    return result;
  }

  void Receive(v1::StreamResult result) { Deliver(result, outbox.Land(result)); }
  void Answer(const v1::StreamRequest& message) {
    for (const v1::StreamOperation& operation : message.operations()) Receive(ResultOf(operation));
  }

  static void ExpectAnswered(const Find& find) {
    ASSERT_EQ(find.status, absl::OkStatus());
    EXPECT_EQ(ColumnIn(find.response.values()), ColumnIn(find.request.keys()));
    EXPECT_EQ(find.response.values().validity(), find.request.keys().validity());
    EXPECT_EQ(find.response.instance(), 7);
  }

  // Has so many reads under way that a few more must wait.
  v1::StreamRequest Crowd() {
    for (int64_t key = 0; key < 100; ++key) Add(Ints({key}));
    return Send();
  }

  std::deque<Find> finds;
  Outbox outbox;
};

TEST_F(OutboxTest, ReadsThatAreAlikeLeaveAsOneAndEachGetsItsRows) {
  for (const Column& keys :
       {Range(0, 9), Strings({"oak"}), Ints({kNull, 5}), Strings({"", kNull, "elm"}), Range(3, 700),
        Numerals(0, 300), Numbers<int32_t>({1}), Ints({kNull})}) {
    Add(keys);
  }
  Add(Ints({1}), "other");
  const v1::StreamRequest message = Send();
  EXPECT_EQ(message.operations_size(), 4);
  Answer(message);
  for (const Find& find : finds) ExpectAnswered(find);
}

TEST_F(OutboxTest, FewReadsNeverWait) {
  for (int64_t key = 0; key < 3; ++key) {
    Add(Ints({key}));
    EXPECT_EQ(Send().operations_size(), 1);
  }
}

TEST_F(OutboxTest, ReadWaitsOnlyForManyOfItsKind) {
  const v1::StreamRequest crowd = Crowd();
  const Find& late = Add(Ints({1}));
  EXPECT_EQ(Send().operations_size(), 0);
  Add(Ints({1}), "other");
  EXPECT_EQ(Send().operations_size(), 1);
  Answer(crowd);
  Answer(Send());
  ExpectAnswered(late);
}

TEST_F(OutboxTest, ReadsThatFillAnOperationDoNotWait) {
  Crowd();
  for (int i = 0; i < 40; ++i) Add(Range(0, 7000));
  for (int i = 0; i < 2; ++i) {
    const v1::StreamRequest message = Send();
    ASSERT_EQ(message.operations_size(), 1);
    // As many as fit in 1 MiB.
    EXPECT_EQ(message.operations(0).find().keys().rows(), 18 * 7000);
  }
  EXPECT_EQ(Send().operations_size(), 0);
}

TEST_F(OutboxTest, RefusalFallsOnlyOnTheReadThatIsRefusedAlone) {
  for (int64_t key = 0; key < 3; ++key) Add(Ints({key}));
  Receive(RefusalOf(Send().operations(0)));
  for (const Find& find : finds) EXPECT_EQ(find.status, std::nullopt);
  const v1::StreamRequest again = Send();
  ASSERT_EQ(again.operations_size(), 3);
  for (const v1::StreamOperation& operation : again.operations()) {
    Receive(operation.id() == 1 ? RefusalOf(operation) : ResultOf(operation));
  }
  ExpectAnswered(finds[0]);
  EXPECT_TRUE(absl::IsUnavailable(finds[1].status.value_or(absl::OkStatus())));
  ExpectAnswered(finds[2]);
}

TEST_F(OutboxTest, OverloadedServerIsNotAskedAgain) {
  const v1::StreamRequest crowd = Crowd();
  v1::StreamResult result = RefusalOf(crowd.operations(0));
  v1::ErrorInfo info;
  info.set_domain("gpudict");
  info.set_reason("OVERLOADED");
  result.mutable_error()->set_code(static_cast<int>(absl::StatusCode::kResourceExhausted));
  result.mutable_error()->add_details()->set_value(info.SerializeAsString());
  Receive(result);
  for (const Find& find : finds)
    EXPECT_REFUSED(find.status.value_or(absl::OkStatus()), kOverloaded);
  EXPECT_EQ(Send().operations_size(), 0);
}

TEST_F(OutboxTest, ReadsThatEndEarlyLeaveTheOthersTheirRows) {
  for (int64_t key = 0; key < 4; ++key) Add(Range(10 * key, 3));
  EXPECT_NE(outbox.Take(0), nullptr);
  const v1::StreamRequest message = Send();
  EXPECT_EQ(message.operations(0).find().keys().rows(), 9);
  EXPECT_NE(outbox.Take(1), nullptr);
  Answer(message);
  EXPECT_EQ(finds[1].status, std::nullopt);
  ExpectAnswered(finds[2]);
  ExpectAnswered(finds[3]);
}

TEST_F(OutboxTest, ReadsThatEndBeforeTheyAreSentAgainHoldNoneBack) {
  const v1::StreamRequest crowd = Crowd();
  const Find& late = Add(Ints({1}));
  Receive(RefusalOf(crowd.operations(0)));
  for (uint64_t id = 0; id < 100; ++id) outbox.Take(id);
  Answer(Send());
  ExpectAnswered(late);
}

TEST_F(OutboxTest, ResultWithTooFewRowsFailsEveryRead) {
  Add(Ints({1}));
  Add(Ints({2}));
  v1::StreamResult result = ResultOf(Send().operations(0));
  *result.mutable_find()->mutable_values() = PackedCopy(Ints({1}));
  Receive(result);
  for (const Find& find : finds)
    EXPECT_TRUE(absl::IsInternal(find.status.value_or(absl::OkStatus())));
}

TEST_F(OutboxTest, EndOfTheStreamGivesBackWhatIsSentAndWhatWaits) {
  Crowd();
  Add(Ints({1}));
  EXPECT_EQ(outbox.TakeAll().size(), 101);
  Add(Ints({2}));
  EXPECT_EQ(Send().operations_size(), 1);
}

}  // namespace
}  // namespace gpudict::testing
