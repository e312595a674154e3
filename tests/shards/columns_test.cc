#include "client/cpp/shards/columns.h"

#include <random>

#include "client/cpp/column_builder.h"
#include "client/cpp/wire.h"
#include "tests/shards/fixture.h"

namespace gpudict::testing {
namespace {

Column RandomColumn(Element element, uint32_t dimension, uint64_t rows, bool with_nulls) {
  std::mt19937_64 random(rows);
  ColumnBuilder builder(element, dimension);
  for (std::string bytes; builder.rows() < rows;) {
    bytes.resize(IsVariableWidth(element) ? random() % 50
                                          : WidthOf(element) * std::max(dimension, 1U));
    for (char& byte : bytes) byte = static_cast<char>(random());
    with_nulls&& random() % 5 == 0 ? builder.AppendNull() : builder.Append(bytes);
  }
  return std::move(builder).Finish();
}

// Pieces end within rows, as those from a socket do. Each is an allocation of its own, so that ASan
// sees a read past it.
v1::Column InPieces(v1::Column wire) {
  const std::string bytes(wire.data());
  absl::Cord pieces;
  for (size_t at = 0, size = 0; at < bytes.size(); at += size) {
    size = std::min(bytes.size() - at, 513 + at * 31 % 30'011);
    auto piece = std::make_unique<char[]>(size);
    const std::string_view view(piece.get(), bytes.copy(piece.get(), size, at));
    pieces.Append(absl::MakeCordFromExternal(view, [piece = std::move(piece)] {}));
  }
  wire.set_data(pieces);
  return wire;
}

v1::Column WireOf(const Column& column) {
  Loan copies(Loan::Mode::kCopy);
  return InPieces(ToWire(column, copies));
}

void ExpectSplitAndJoin(const Column& keys, const Column& values, uint32_t count) {
  SCOPED_TRACE(::testing::Message() << keys.rows() << " rows of " << values.row_width()
                                    << " bytes on " << count << " shards");
  const v1::Column key_wire = WireOf(keys);
  const v1::Column value_wire = WireOf(values);
  const shards::Routing routing(Must(shards::Packed::Check(key_wire)), count, shards::PlaceKeys);

  std::vector<ColumnBuilder> expected;
  while (expected.size() < count) expected.emplace_back(values.element(), values.dimension());
  for (uint64_t row = 0; row < keys.rows(); ++row) {
    const uint32_t owner = routing.owners()[row];
    if (!keys.is_null(row)) {
      ASSERT_EQ(owner, (shards::HashOf(shards::IdentityOf(keys, row)) >> 32) * count >> 32);
    }
    if (row + 1 == keys.rows()) {
      EXPECT_EQ(routing.RowAt({owner, static_cast<uint32_t>(expected[owner].rows())}), row);
    }
    values.is_null(row) ? expected[owner].AppendNull() : expected[owner].Append(values.bytes(row));
  }

  std::vector<v1::Column> wires = Scatter(Must(shards::Packed::Check(value_wire)), routing);
  std::vector<shards::Packed> parts;
  for (uint32_t shard = 0; shard < count; ++shard) {
    ASSERT_EQ(Must(shards::Unpack(wires[shard])), std::move(expected[shard]).Finish());
    wires[shard] = InPieces(wires[shard]);
    parts.push_back(Must(shards::Packed::Check(wires[shard])));
  }
  EXPECT_EQ(Must(shards::Unpack(Interleave(parts, routing))), values);

  std::vector<char> room(values.bytes().size());
  EXPECT_EQ(Must(shards::Unpack(Interleave(parts, routing, room))), values);
  if (values.row_width() != 0) {
    EXPECT_TRUE(std::ranges::equal(room, values.bytes()));
  }
}

TEST(Splitting, KeepsEveryRowWhateverTheWidthAndTheNumberOfShards) {
  for (const Element element :
       {Element::kInt8, Element::kUint16, Element::kInt32, Element::kFloat32, Element::kUint64,
        Element::kId128, Element::kBinary}) {
    for (const uint64_t rows : {0, 1, 31, 32, 33, 1000, 5001}) {
      for (const uint32_t count : {2, 3, 8, 9, 256}) {
        const Column column = RandomColumn(element, 0, rows, count % 2 == 0);
        ExpectSplitAndJoin(column, column, count);
      }
    }
  }
}

TEST(Splitting, KeepsRowsThatAreWiderThanAPiece) {
  for (const uint32_t dimension : {2, 3, 4096}) {
    ExpectSplitAndJoin(Range(0, 200), RandomColumn(Element::kFloat32, dimension, 200, true), 3);
  }
}

TEST(Splitting, KeepsOrderWhenThreadsShareTheWork) {
  constexpr uint64_t kRows = 300'001;
  for (const Element element : {Element::kInt32, Element::kInt64, Element::kBinary}) {
    const Column column = RandomColumn(element, 0, kRows, true);
    ExpectSplitAndJoin(column, column, 3);
  }
}

TEST(Splitting, GivesEqualKeysToOneShard) {
  ExpectSplitAndJoin(Range(7, 5000, 0), Range(0, 5000), 3);
}

}  // namespace
}  // namespace gpudict::testing
