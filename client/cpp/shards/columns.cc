#include "client/cpp/shards/columns.h"

#include <algorithm>
#include <cstring>
#include <ranges>
#include <utility>

#include "absl/container/inlined_vector.h"
#include "client/cpp/shards/deal.h"
#include "client/cpp/wire.h"

namespace gpudict::client::shards {
namespace {

template <typename T>
using ByShard = absl::InlinedVector<T, 8>;

v1::Column Described(Element element, uint32_t dimension, uint64_t rows) {
  v1::Column wire;
  wire.set_element(static_cast<v1::ElementType>(element));
  wire.set_dimension(dimension);
  wire.set_rows(rows);
  return wire;
}

v1::Column Described(const v1::Column& like, uint64_t rows) {
  return Described(static_cast<Element>(like.element()), like.dimension(), rows);
}

// Strings of a known total size, written from first to last.
class StringWriter {
 public:
  StringWriter(uint64_t rows, uint64_t bytes)
      : data_(Allocate(bytes, cord_)),
        next_offset_(reinterpret_cast<int64_t*>(Allocate((rows + 1) * sizeof(int64_t), offsets_))) {
    *next_offset_++ = 0;
  }

  void Append(const Column::Layout& from, uint64_t row) {
    // A short string is copied with what follows it, which takes no branch on its size.
    constexpr auto kShort = static_cast<int64_t>(kOverrun);
    const int64_t start = from.offsets[row];
    const int64_t size = from.offsets[row + 1] - start;
    const char* source = static_cast<const char*>(from.data) + start;
    if (size <= kShort && start + kShort <= from.offsets[from.rows]) {
      std::memcpy(data_ + end_, source, kShort);
    } else {
      std::memcpy(data_ + end_, source, size);
    }
    *next_offset_++ = end_ += size;
  }

  void Finish(v1::Column& wire) const {
    if (end_ != 0) wire.set_data(cord_);
    wire.set_offsets(offsets_);
  }

 private:
  absl::Cord cord_;
  absl::Cord offsets_;
  char* data_;
  int64_t* next_offset_;
  int64_t end_ = 0;
};

void ScatterStrings(const Column& strings, const Routing& routing, std::span<v1::Column> parts) {
  const Column::Layout from = strings.layout();
  const std::span<const Owner> owners = routing.owners();
  std::vector<uint64_t> bytes(parts.size());
  for (uint64_t row = 0; row < from.rows; ++row) {
    bytes[owners[row]] += from.offsets[row + 1] - from.offsets[row];
  }
  std::vector<StringWriter> writers;
  writers.reserve(parts.size());
  for (size_t part = 0; part < parts.size(); ++part) {
    writers.emplace_back(parts[part].rows(), bytes[part]);
  }
  for (uint64_t row = 0; row < from.rows; ++row) writers[owners[row]].Append(from, row);
  for (size_t part = 0; part < parts.size(); ++part) writers[part].Finish(parts[part]);
}

// Each block has one buffer, with a stretch for each shard.
void ScatterFixed(const Packed& column, const Routing& routing, std::span<v1::Column> parts) {
  const size_t width = WidthIn(column.wire());
  const size_t shards = parts.size();
  ByShard<absl::Cord> stretches(routing.blocks() * shards);
  routing.InBlocks([&](const Routing::Block& block) {
    absl::Cord buffer;
    char* const start = Allocate(block.owners.size() * width + shards * kOverrun, buffer);
    ByShard<char*> cursors(shards);
    for (size_t shard = 0, at = 0; shard < shards; ++shard) {
      cursors[shard] = start + at;
      at += (block.ends[shard] - block.starts[shard]) * width + kOverrun;
    }
    const ByShard<char*> firsts = cursors;
    column.InRuns(block.first, block.owners.size(), [&](const Column& run, uint64_t first) {
      Deal(static_cast<const char*>(run.layout().data), width,
           routing.owners().subspan(first, run.rows()), cursors);
    });
    for (size_t shard = 0; shard < shards; ++shard) {
      stretches[block.index * shards + shard] =
          buffer.Subcord(firsts[shard] - start, cursors[shard] - firsts[shard]);
    }
  });
  for (size_t shard = 0; shard < shards; ++shard) {
    absl::Cord data = std::move(stretches[shard]);
    for (size_t i = shard + shards; i < stretches.size(); i += shards) data.Append(stretches[i]);
    parts[shard].set_data(data);
  }
}

void InterleaveFixed(std::span<const Packed> parts, const Routing::Block& block, size_t width,
                     char* rows) {
  std::vector<CordReader> readers;
  readers.reserve(parts.size());
  for (size_t shard = 0; shard < parts.size(); ++shard) {
    readers.emplace_back(parts[shard].wire().data(), block.starts[shard] * width);
  }
  ByShard<uint32_t> counts(parts.size());
  ByShard<const char*> cursors(parts.size());
  for (const std::span<const Owner> run : block.owners | std::views::chunk(RowsInRun(width))) {
    CountOwners(run, counts);
    for (size_t shard = 0; shard < parts.size(); ++shard) {
      cursors[shard] = readers[shard].Next(std::exchange(counts[shard], 0) * width);
    }
    Collect(rows, width, run, cursors);
    rows += run.size() * width;
  }
}

void InterleaveStrings(std::span<const Packed> parts, std::span<const Owner> owners,
                       v1::Column& wire) {
  struct Cursor {
    Column::Layout strings;
    uint64_t row = 0;
  };
  std::vector<Cursor> cursors;
  uint64_t bytes = 0;
  for (const Packed& part : parts) {
    cursors.push_back({part.strings().layout()});
    bytes += part.strings().bytes().size();
  }
  StringWriter writer(owners.size(), bytes);
  for (const Owner owner : owners) writer.Append(cursors[owner].strings, cursors[owner].row++);
  writer.Finish(wire);
}

}  // namespace

std::vector<v1::Column> Scatter(const Packed& column, const Routing& routing) {
  const v1::Column& wire = column.wire();
  std::vector<v1::Column> parts;
  parts.reserve(routing.shards());
  for (const uint32_t rows : routing.rows()) parts.push_back(Described(wire, rows));
  WidthIn(wire) == 0 ? ScatterStrings(column.strings(), routing, parts)
                     : ScatterFixed(column, routing, parts);
  if (wire.validity().empty()) return parts;
  std::vector<Bitmap> validity(parts.size());
  for (uint64_t row = 0; const Owner owner : routing.owners()) {
    validity[owner].Append(HasRow(wire, row++));
  }
  for (size_t part = 0; part < parts.size(); ++part)
    parts[part].set_validity(validity[part].bytes());
  return parts;
}

v1::Column Interleave(std::span<const Packed> parts, const Routing& routing, std::span<char> room) {
  const std::span<const Owner> owners = routing.owners();
  const v1::Column& like = parts[owners.empty() ? 0 : owners.front()].wire();
  v1::Column wire = Described(like, owners.size());
  if (const size_t width = WidthIn(like); width == 0) {
    InterleaveStrings(parts, owners, wire);
  } else if (!owners.empty()) {
    absl::Cord data;
    char* const rows = Allocate(owners.size() * width, data, room);
    routing.InBlocks([&](const Routing::Block& block) {
      InterleaveFixed(parts, block, width, rows + block.first * width);
    });
    wire.set_data(data);
  }
  ByShard<std::string_view> validity;
  for (const Packed& part : parts) validity.push_back(part.wire().validity());
  if (!std::ranges::all_of(validity, &std::string_view::empty)) {
    wire.set_validity(InterleaveBits(validity, routing));
  }
  return wire;
}

std::string InterleaveBits(std::span<const std::string_view> parts, const Routing& routing) {
  std::string bits((routing.owners().size() + 7) / 8, '\0');
  routing.InBlocks([&](const Routing::Block& block) {
    ByShard<uint32_t> cursors(block.starts.begin(), block.starts.end());
    CollectBits(bits.data() + block.first / 8, block.owners, parts, cursors);
  });
  return bits;
}

v1::Column Gather(std::span<const Column> parts, std::span<const Place> places) {
  const Column& like = parts[places.empty() ? 0 : places.front().part];
  v1::Column wire = Described(like.element(), like.dimension(), places.size());
  ByShard<const char*> starts;
  for (const Column& part : parts) starts.push_back(static_cast<const char*>(part.layout().data));
  if (IsVariableWidth(like.element())) {
    uint64_t bytes = 0;
    for (const Place place : places) {
      const int64_t* offsets = parts[place.part].layout().offsets + place.row;
      bytes += offsets[1] - offsets[0];
    }
    StringWriter writer(places.size(), bytes);
    for (const Place place : places) writer.Append(parts[place.part].layout(), place.row);
    writer.Finish(wire);
  } else if (!places.empty()) {
    absl::Cord data;
    char* const rows = Allocate(places.size() * like.row_width(), data);
    WithWidth(like.row_width(), [places, from = starts.data(), rows](auto width) {
      char* target = rows;
      for (const Place place : places) {
        std::memcpy(target, from[place.part] + uint64_t{place.row} * width, width);
        target += width;
      }
    });
    wire.set_data(data);
  }
  if (std::ranges::any_of(parts, [](const Column& part) { return part.layout().validity; })) {
    Bitmap validity;
    for (const Place place : places) validity.Append(!parts[place.part].is_null(place.row));
    wire.set_validity(validity.bytes());
  }
  return wire;
}

}  // namespace gpudict::client::shards
