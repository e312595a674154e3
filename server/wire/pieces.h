// Cuts captured entries into messages of bounded size.
#pragma once

#include <cstdint>
#include <deque>
#include <vector>

#include "server/wire/slice.h"

namespace gpudict::server {

class Pieces {
 public:
  struct Piece {
    Slice keys;
    // Empty for a set.
    Slice values;
  };

  Pieces() = default;
  explicit Pieces(std::vector<Entries> captured);

  // Of everything, at the start.
  uint64_t rows() const { return rows_; }
  uint64_t bytes() const { return bytes_; }

  bool empty() const { return rest_.empty(); }
  // As many rows as fit in `max_bytes`, and at least one. Memory goes as its rows do.
  Piece Next(uint64_t max_bytes);

 private:
  std::deque<Piece> rest_;
  uint64_t rows_ = 0;
  uint64_t bytes_ = 0;
};

}  // namespace gpudict::server
