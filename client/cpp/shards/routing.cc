#include "client/cpp/shards/routing.h"

#include <algorithm>

#include "absl/container/inlined_vector.h"
#include "client/cpp/shards/deal.h"
#include "common/background.h"

namespace gpudict::client::shards {
namespace {

constexpr uint64_t kBlockRows = 128 << 10;

}  // namespace

Routing::Routing(const Packed& column, uint32_t shards, decltype(PlaceKeys) place)
    : shards_(shards),
      size_(column.wire().rows()),
      owners_(TakeScratch(size_)),
      starts_((std::max<uint64_t>((size_ + kBlockRows - 1) / kBlockRows, 1) + 1) * shards) {
  auto* const all = reinterpret_cast<Owner*>(owners_.get());
  InBlocks([&](const Block& block) {
    column.InRuns(block.first, block.owners.size(),
                  [&](const Column& run, uint64_t first) { place(run, shards, all + first); });
    if (!column.wire().validity().empty()) {
      // Any shard can answer for a null, and the bytes under it mean nothing.
      for (uint64_t row = block.first; row < block.first + block.owners.size(); ++row) {
        if (!HasRow(column.wire(), row)) all[row] = row % shards;
      }
    }
    // Blocks would share the cache lines of `starts_`.
    absl::InlinedVector<uint32_t, 16> counts(shards);
    CountOwners(block.owners, counts);
    std::ranges::copy(counts, &starts_[(block.index + 1) * shards]);
  });
  for (size_t i = shards; i < starts_.size(); ++i) starts_[i] += starts_[i - shards];
}

std::vector<Place> Routing::Places() const {
  std::vector<Place> places;
  places.reserve(size_);
  std::vector<uint32_t> next(shards_);
  for (const Owner owner : owners()) places.push_back({owner, next[owner]++});
  return places;
}

uint64_t Routing::RowAt(Place place) const {
  const auto is_it = [&](Owner owner) { return owner == place.part && place.row-- == 0; };
  return std::ranges::find_if(owners(), is_it) - owners().begin();
}

void Routing::InBlocks(absl::FunctionRef<void(const Block&)> visit) const {
  InParts(blocks(), [&](size_t index) {
    const uint64_t first = index * kBlockRows;
    const std::span<const uint32_t> bounds = std::span(starts_).subspan(index * shards_);
    visit({index, first, owners().subspan(first, std::min(kBlockRows, size_ - first)),
           bounds.first(shards_), bounds.subspan(shards_, shards_)});
  });
}

}  // namespace gpudict::client::shards
