#include <cmath>

#include "core/column/order.h"
#include "core/device/launch.cuh"
#include "tests/benchmarks/kernels/bench.h"
#include "tests/benchmarks/kernels/workload.h"

namespace gpudict::bench {
namespace {

constexpr uint32_t kStringBytes = 20;

// One-to-one on numbers of `bits` bits.
GPUDICT_HD uint64_t Scramble(uint64_t number, uint32_t bits) {
  const uint64_t mask = ~uint64_t{0} >> (64 - bits);
  for (int round = 0; round < 3; ++round) {
    number = (number * 0xD1342543DE82EF95 + 1) & mask;
    number ^= number >> (bits / 2);
  }
  return number;
}

GPUDICT_HD uint64_t ItemOf(const Items& items, uint64_t row) {
  const uint64_t universe = items.universe == 0 ? items.rows : items.universe;
  switch (items.order) {
    case Items::Order::kRising:
      return items.first + row % universe;
    case Items::Order::kShuffled:
      // A prime above any universe, so each comes once in a round.
      return items.first + row % universe * 4'294'967'311 % universe;
    case Items::Order::kZipf: {
      const double uniform = static_cast<double>(Scramble(row, 64) >> 11) * 0x1p-53;
      return items.first + static_cast<uint64_t>(pow(static_cast<double>(universe), uniform)) - 1;
    }
    case Items::Order::kAllEqual:
      break;
  }
  return items.first;
}

struct FillCells {
  Type type;
  Items items;
  Spread spread;
  std::byte* data;
  uint64_t* offsets;

  GPUDICT_HD void operator()(uint64_t index) const {
    const uint64_t item = ItemOf(items, index / type.elements());
    if (offsets == nullptr) {
      const uint32_t width = type.element_width();
      uint64_t number = spread == Spread::kRandom ? Scramble(item, 8 * width) : item;
      if (spread == Spread::kStrided) number <<= 20;
      // Clearing the exponent's top bit leaves no NaN.
      if (type.is_float()) number &= ~(uint64_t{1} << (8 * width - 2));
      return StoreWord(data + index * width, width, number);
    }
    if (index == 0) offsets[0] = 0;
    offsets[index + 1] = (index + 1) * kStringBytes;
    const uint64_t digits = Scramble(item, 64);
    for (uint32_t i = 0; i < kStringBytes; ++i) {
      const uint64_t letter = i < 4 ? "user"[i] : 'a' + (digits >> 4 * (i - 4) & 15);
      data[index * kStringBytes + i] = static_cast<std::byte>(letter);
    }
  }
};

struct Differs {
  Cells a;
  Cells b;

  GPUDICT_HD bool operator()(uint64_t row) const { return !Equal(a[row], b[row]); }
};

struct ReadFlag {
  const uint8_t* flags;

  GPUDICT_HD uint64_t operator()(uint64_t row) const { return flags[row]; }
};

struct Descends {
  Cells numbers;
  NumberOrder order;

  GPUDICT_HD bool operator()(uint64_t row) const {
    return row > 0 && order.Rank(numbers.Word(row - 1)) > order.Rank(numbers.Word(row));
  }
};

}  // namespace

Column Generate(Device& device, Type type, Items items, Spread spread) {
  Column column =
      Must(Column::Allocate(device, {type, items.rows, false, items.rows * kStringBytes}));
  Launch(device, items.rows * type.elements(),
         FillCells{type, items, spread, column.data.data(), column.offsets.as<uint64_t>()});
  return column;
}

bool Matches(Device& device, const Column& column, Items items, Spread spread) {
  const Column expected = Generate(device, column.type, items, spread);
  return column.rows == items.rows && CountPresent(device, column) == column.rows &&
         Sum(device, column.rows, Differs{column.view().cells(), expected.view().cells()}) == 0;
}

uint64_t CountPresent(Device& device, const Column& column) {
  if (!column.present) return column.rows;
  return Sum(device, column.rows, ReadFlag{column.present.as<uint8_t>()});
}

bool IsAscending(Device& device, const Column& numbers) {
  return Sum(device, numbers.rows, Descends{numbers.view().cells(), NumberOrder(numbers.type)}) ==
         0;
}

}  // namespace gpudict::bench
