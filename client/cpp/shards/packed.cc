#include "client/cpp/shards/packed.h"

#include <array>
#include <memory>
#include <optional>
#include <string_view>
#include <utility>

#include "client/cpp/shards/deal.h"
#include "client/cpp/wire.h"
#include "common/copy_bytes.h"
#include "common/status_macros.h"

namespace gpudict::client::shards {
namespace {

struct FlatBuffers {
  absl::Cord data;
  absl::Cord offsets;
  std::string validity;
};

// Copies the bytes only if they are in pieces or out of line.
const char* Flatten(absl::Cord& bytes, size_t alignment) {
  const std::optional<std::string_view> flat = bytes.TryFlat();
  if (flat && reinterpret_cast<uintptr_t>(flat->data()) % alignment == 0) return flat->data();
  const absl::Cord pieces = std::move(bytes);
  char* const start = Allocate(pieces.size(), bytes);
  CopyBytes(pieces, start);
  return start;
}

Column::Layout ShapeOf(const v1::Column& wire) {
  return {static_cast<Element>(wire.element()), wire.dimension(), wire.rows()};
}

absl::Status Misfit() { return MalformedReply("a column's buffers do not fit its rows"); }

}  // namespace

absl::StatusOr<Column> Unpack(const v1::Column& wire) {
  if (!HasWholeBuffers(wire)) return Misfit();
  const auto buffers = std::make_shared<FlatBuffers>(wire.data(), wire.offsets(), wire.validity());
  Column::Layout layout = ShapeOf(wire);
  layout.data = Flatten(buffers->data, 1);
  if (layout.rows == 0) return Column(layout, buffers);
  layout.validity = BitsOf(buffers->validity);
  if (IsVariableWidth(layout.element)) {
    layout.offsets = reinterpret_cast<const int64_t*>(Flatten(buffers->offsets, sizeof(int64_t)));
    const std::span offsets(layout.offsets, layout.rows + 1);
    if (offsets.front() != 0 || std::cmp_not_equal(offsets.back(), wire.data().size()) ||
        !std::ranges::is_sorted(offsets)) {
      return Misfit();
    }
  }
  return Column(layout, buffers);
}

absl::StatusOr<Packed> Packed::Check(const v1::Column& wire) {
  Packed packed;
  packed.wire_ = &wire;
  if (!HasWholeBuffers(wire)) return Misfit();
  if (WidthIn(wire) == 0) {
    GPUDICT_ASSIGN_OR_RETURN(packed.strings_, Unpack(wire));
  }
  return packed;
}

void Packed::InRuns(uint64_t first, uint64_t rows,
                    absl::FunctionRef<void(const Column&, uint64_t)> visit) const {
  if (rows == 0) return;
  const size_t width = WidthIn(*wire_);
  if (width == 0) return visit(strings_.Slice(first, rows), first);
  CordReader reader(wire_->data(), first * width);
  Column::Layout run = ShapeOf(*wire_);
  for (const uint64_t end = first + rows; first < end; first += run.rows) {
    run.rows = std::min(end - first, RowsInRun(width));
    run.data = reader.Next(run.rows * width);
    visit(Column(run), first);
  }
}

CordReader::CordReader(const absl::Cord& cord, uint64_t first) : next_(cord.char_begin()) {
  absl::Cord::Advance(&next_, first);
}

const char* CordReader::Next(uint64_t size) {
  static constexpr std::array<char, kOverrun> kNothing{};
  if (size == 0) return kNothing.data();
  if (const std::string_view chunk = absl::Cord::ChunkRemaining(next_);
      chunk.size() >= size + kOverrun) {
    absl::Cord::Advance(&next_, size);
    return chunk.data();
  }
  if (size > joined_size_) joined_ = TakeScratch((joined_size_ = size) + kOverrun);
  for (uint64_t done = 0; done < size;) {
    const size_t count = absl::Cord::ChunkRemaining(next_).copy(&joined_[done], size - done);
    absl::Cord::Advance(&next_, count);
    done += count;
  }
  return joined_.get();
}

char* Allocate(uint64_t size, absl::Cord& field, std::span<char> room) {
  if (size != 0 && size <= room.size()) {
    field = absl::MakeCordFromExternal({room.data(), size}, [] {});
    return room.data();
  }
  Scratch bytes = TakeScratch(size + kOverrun);
  char* const start = bytes.get();
  // An empty Cord would let go at once.
  field = absl::MakeCordFromExternal({start, std::max<uint64_t>(size, 1)},
                                     [bytes = std::move(bytes)] {});
  return start;
}

}  // namespace gpudict::client::shards
