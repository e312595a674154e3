// Keys that look random, yet are distinct and can be computed again from their numbers.
#pragma once

#include <cstdint>

namespace gpudict::testing {

// One to one, since an odd multiplier and a shifted exclusive-or can each be undone.
constexpr int64_t Scramble(int64_t number) {
  constexpr uint64_t kOdd = 0x9e37'79b9'7f4a'7c15;
  uint64_t bits = static_cast<uint64_t>(number) * kOdd;
  bits = (bits ^ bits >> 32) * kOdd;
  return static_cast<int64_t>(bits ^ bits >> 29);
}

}  // namespace gpudict::testing
