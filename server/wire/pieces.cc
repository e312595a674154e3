#include "server/wire/pieces.h"

#include <algorithm>
#include <ranges>

namespace gpudict::server {

Pieces::Pieces(std::vector<Entries> captured) {
  for (Entries& entries : captured) {
    if (entries.keys.rows == 0) continue;
    Piece& piece =
        rest_.emplace_back(Slice::All(std::make_shared<Column>(std::move(entries.keys))));
    if (entries.values) {
      piece.values = Slice::All(std::make_shared<Column>(*std::move(entries.values)));
    }
    rows_ += piece.keys.rows;
    bytes_ += piece.keys.bytes() + piece.values.bytes();
  }
}

Pieces::Piece Pieces::Next(uint64_t max_bytes) {
  Piece& rest = rest_.front();
  Piece piece = rest;
  const auto fits = [&](uint64_t rows) {
    piece.keys.rows = piece.values.rows = rows;
    return piece.keys.bytes() + piece.values.bytes() <= max_bytes;
  };
  const auto counts = std::views::iota(uint64_t{1}, rest.keys.rows + 1);
  const uint64_t rows =
      std::max<uint64_t>(std::ranges::partition_point(counts, fits) - counts.begin(), 1);
  piece.keys.rows = piece.values.rows = rows;
  rest.keys.first = rest.values.first += rows;
  rest.keys.rows -= rows;
  if (rest.keys.rows == 0) rest_.pop_front();
  return piece;
}

}  // namespace gpudict::server
