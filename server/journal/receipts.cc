#include "server/journal/receipts.h"

#include "server/journal/record.pb.h"

namespace gpudict::server {

uint64_t WriterState::CountOf(uint64_t sequence) const {
  const uint64_t age = applied - sequence;
  return age < counts.size() ? counts[counts.size() - 1 - age] : 0;
}

void WriterState::Acknowledge(uint64_t sequence) {
  if (sequence > applied && refusal.ok()) {
    applied = sequence;
    counts.clear();
  }
}

void WriterState::Advance(uint64_t sequence, uint64_t count) {
  if (sequence != applied + 1) counts.clear();
  if (counts.size() == kWindow) counts.erase(counts.begin());
  counts.push_back(count);
  applied = sequence;
}

WriterState& Receipts::Of(std::string_view id) {
  if (const auto found = by_id_.find(id); found != by_id_.end()) {
    writers_.splice(writers_.end(), writers_, found->second);
    return *found->second;
  }
  if (writers_.size() == max_writers_) {
    by_id_.erase(writers_.front().id);
    writers_.pop_front();
  }
  const auto added = writers_.insert(writers_.end(), {std::string(id)});
  by_id_[added->id] = added;
  return *added;
}

void Receipts::Replay(const journal::Receipt& receipt) {
  Of(receipt.writer()).Advance(receipt.sequence(), receipt.count());
}

void Receipts::Save(journal::Record& record) const {
  for (const WriterState& writer : writers_) {
    uint64_t sequence = writer.applied - writer.counts.size();
    for (const uint64_t count : writer.counts) {
      journal::Receipt& receipt = *record.add_receipts();
      receipt.set_writer(writer.id);
      receipt.set_sequence(++sequence);
      receipt.set_count(count);
    }
  }
}

}  // namespace gpudict::server
