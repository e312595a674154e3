#include "tests/core/fixture.h"

#include <algorithm>
#include <cstdlib>

#include "core/dictionary/capture.h"

namespace gpudict::testing {

INSTANTIATE_TEST_SUITE_P(On, Core, ::testing::Values("cpu", "cuda"),
                         [](const auto& processor) { return processor.param; });

void Core::SetUp() {
  const auto fail = [this] {
    if (failures_left_ > 0) return failures_left_-- > 0;
    if (allocations_left_ <= 0) return allocations_left_ == 0;
    --allocations_left_;
    return false;
  };
  auto opened = Device::Open({.name = GetParam(), .threads = 4, .fail_allocation = fail});
  if (absl::IsFailedPrecondition(opened.status()) && !std::getenv("GPUDICT_REQUIRE_GPU")) {
    GTEST_SKIP() << "no GPU";
  }
  ASSERT_OK_AND_ASSIGN(device_, std::move(opened));
}

ColumnView Core::Make(Type type, const Rows& rows) {
  std::string data;
  std::vector<uint64_t> offsets = {0};
  for (const std::string& row : rows) offsets.push_back(data.append(row).size());
  const ColumnView view{type, rows.size(), reinterpret_cast<const std::byte*>(data.data()),
                        data.size(), offsets.data()};
  const int left = std::exchange(allocations_left_, -1);
  columns_.push_back(CopyColumn(device(), view, Space::kScratch).value());
  device().Synchronize();
  allocations_left_ = left;
  return columns_.back().view();
}

Found Core::Read(Column column) const {
  column = MoveColumn(device(), std::move(column), Space::kPageable).value();
  Found rows(column.rows);
  for (uint64_t row = 0; row < column.rows; ++row) {
    if (column.present && column.present.as<uint8_t>()[row] == 0) continue;
    const Bytes cell = column.view().cells()[row];
    rows[row].emplace(reinterpret_cast<const char*>(cell.data), cell.size);
  }
  return rows;
}

absl::StatusOr<Written> Core::Apply(Map& map, WriteMode mode, const Rows& keys,
                                    const Rows& values) {
  return map.Apply(
      {mode, Make(map.options().key_type, keys), Make(*map.options().value_type, values)},
      {.flag_rows = true});
}

Found Core::Find(const Dictionary& dictionary, const Rows& keys) {
  return Read(dictionary.Find(Make(dictionary.entries().options().key_type, keys), {}).value());
}

uint64_t Core::Erase(Dictionary& dictionary, const Rows& keys) {
  return dictionary.Erase(Make(dictionary.entries().options().key_type, keys), {}).value().count;
}

Model Core::Contents(const Map& map) const {
  Model model;
  std::vector<Entries> pieces = Capture(map, {}).value();
  for (Entries& piece : pieces) {
    const Found keys = Read(std::move(piece.keys));
    const Found values = Read(*std::move(piece.values));
    for (size_t row = 0; row < keys.size(); ++row) {
      EXPECT_TRUE(model.emplace(*keys[row], *values[row]).second) << "a key is there twice";
    }
  }
  return model;
}

}  // namespace gpudict::testing
