// A column's rows, shared out among the shards. They keep their order within each.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "client/cpp/place.h"
#include "client/cpp/shards/packed.h"
#include "client/cpp/shards/placement.h"

namespace gpudict::client::shards {

class Routing {
 public:
  // Consecutive rows, which a thread can split or join by itself.
  struct Block {
    size_t index;
    // A multiple of 8.
    uint64_t first;
    std::span<const Owner> owners;
    // How many rows each shard has before the block, and up to its end.
    std::span<const uint32_t> starts;
    std::span<const uint32_t> ends;
  };

  // `place` is PlaceKeys or PlaceCodes.
  Routing(const Packed& column, uint32_t shards, decltype(PlaceKeys) place);

  uint32_t shards() const { return shards_; }
  // One for each row.
  std::span<const Owner> owners() const { return {reinterpret_cast<Owner*>(owners_.get()), size_}; }
  // How many each shard has.
  std::span<const uint32_t> rows() const { return std::span(starts_).last(shards_); }
  std::vector<Place> Places() const;
  uint64_t RowAt(Place place) const;

  size_t blocks() const { return starts_.size() / shards_ - 1; }
  // On several threads at once.
  void InBlocks(absl::FunctionRef<void(const Block&)> visit) const;

 private:
  uint32_t shards_;
  uint64_t size_;
  Scratch owners_;
  // Those of each block, and then the ends of the last.
  std::vector<uint32_t> starts_;
};

}  // namespace gpudict::client::shards
