#include "server/engine/sequencer.h"

#include <gtest/gtest.h>

#include "server/journal/record.pb.h"

namespace gpudict::server {
namespace {

class SequencerTest : public ::testing::Test {
 protected:
  std::unique_ptr<Call> Offer(uint64_t sequence, uint64_t acknowledged = 0,
                              const std::string& id = "w") {
    auto call = std::make_unique<Call>();
    call->ticket = {id, sequence, acknowledged};
    call->bytes = 10;
    return sequencer_.Admit(std::move(call), now_);
  }

  // Runs a call whose turn it is, with ten times its sequence as the count.
  Sequencer::Calls Complete(const std::unique_ptr<Call>& call, const absl::Status& status = {}) {
    EXPECT_TRUE(call->status.ok() && !call->is_repeat);
    call->status = status;
    call->count = 10 * call->ticket.sequence;
    return sequencer_.Settle(*call, now_);
  }

  absl::Time now_;
  Receipts receipts_{2};
  Sequencer sequencer_{receipts_, 25};
};

TEST_F(SequencerTest, ACopyOfARunningCallWaitsAndIsThenARepeat) {
  const auto first = Offer(1);
  EXPECT_EQ(Offer(1), nullptr);
  Sequencer::Calls released = Complete(first);
  ASSERT_EQ(released.size(), 1U);
  const auto copy = sequencer_.Admit(std::move(released[0]), now_);
  EXPECT_TRUE(copy->is_repeat);
  EXPECT_EQ(copy->count, 10U);
}

TEST_F(SequencerTest, OverloadIsNoRefusal) {
  Complete(Offer(1), Meter::Overloaded());
  Complete(Offer(1));
  Complete(Offer(2), Error(reason::kOutOfMemory, "full"));
  EXPECT_TRUE(HasReason(Offer(2)->status, reason::kOutOfMemory));
  EXPECT_TRUE(HasReason(Offer(3, 2)->status, reason::kWriterCancelled));
}

TEST_F(SequencerTest, WaitingCallsAreBoundedInBytesAndTime) {
  EXPECT_EQ(Offer(2), nullptr);
  EXPECT_EQ(Offer(3), nullptr);
  EXPECT_TRUE(HasReason(Offer(4)->status, reason::kOverloaded));
  const absl::Status gap = Error(reason::kWriterGap, "gap");
  EXPECT_TRUE(sequencer_.Expire(now_ - absl::Seconds(1), gap).empty());
  const Sequencer::Calls expired = sequencer_.Expire(now_, gap);
  ASSERT_EQ(expired.size(), 2U);
  EXPECT_EQ(expired[0]->status, gap);
  EXPECT_EQ(Offer(4), nullptr);
}

TEST_F(SequencerTest, AForgottenWriterGoesOnFromWhatItAcknowledges) {
  for (const char* id : {"w", "x", "y"}) Complete(Offer(1, 0, id));
  EXPECT_EQ(receipts_.Of("w").applied, 0U);
  Complete(Offer(2, 1));
  EXPECT_EQ(receipts_.Of("w").applied, 2U);
}

TEST_F(SequencerTest, ReceiptsSurviveASnapshot) {
  for (uint64_t sequence = 1; sequence <= 100; ++sequence) Complete(Offer(sequence));
  journal::Record record;
  receipts_.Save(record);
  Receipts restored;
  for (const journal::Receipt& receipt : record.receipts()) restored.Replay(receipt);
  EXPECT_EQ(restored.Of("w").applied, 100U);
  EXPECT_EQ(restored.Of("w").CountOf(100), 1000U);
  EXPECT_EQ(restored.Of("w").CountOf(37), 370U);
}

}  // namespace
}  // namespace gpudict::server
