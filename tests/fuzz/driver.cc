// Stands in for a fuzzing engine: runs a target on seeded mutations of its own examples.
// Usage: PROGRAM [RUNS [SEED]]
#include <algorithm>
#include <array>
#include <cstdint>
#include <iostream>
#include <random>

#include "tests/fuzz/target.h"

namespace gpudict::fuzz {
namespace {

void Mutate(std::string& input, const std::vector<std::string>& seeds, std::mt19937_64& random) {
  constexpr std::array<uint64_t, 8> kEdges = {0,          1,          0x80,       0x7fffffff,
                                              0x80000000, UINT32_MAX, 1ULL << 63, UINT64_MAX};

  const size_t at = random() % (input.size() + 1);
  const size_t length = 1 + random() % 8;
  const auto byte = static_cast<uint8_t>(input[at]);
  const auto set_byte = [&](unsigned value) { input.replace(at, 1, 1, static_cast<char>(value)); };
  switch (random() % 8) {
    case 0:
    case 1:
      return set_byte(byte ^ 1U << random() % 8);
    case 2:
      return set_byte(byte + random() % 5 - 2);
    case 3:
      input.replace(at, length, reinterpret_cast<const char*>(&kEdges[random() % kEdges.size()]),
                    length);
      return;
    case 4:
      input.erase(at, random() % 8 == 0 ? std::string::npos : length);
      return;
    case 5:
      input.insert(at, length, static_cast<char>(random()));
      return;
    default:
      const std::string& other = seeds[random() % seeds.size()];
      const std::string piece = other.substr(random() % other.size(), 1 + random() % 32);
      input.replace(at, random() % 2 * piece.size(), piece);
  }
}

void Run(uint64_t runs, uint64_t seed) {
  const std::vector<std::string> seeds = Seeds();
  Require(std::ranges::all_of(seeds, Decode), "the examples are accepted");
  std::mt19937_64 random(seed);
  uint64_t accepted = 0;
  for (uint64_t run = 0; run < runs; ++run) {
    std::string input = seeds[run % seeds.size()];
    for (uint64_t count = 1 + random() % 3; count > 0; --count) Mutate(input, seeds, random);
    // With no room to spare, so that AddressSanitizer sees a read past the end.
    const std::vector<char> exact(input.begin(), input.end());
    accepted += Decode({exact.data(), exact.size()});
  }
  std::cout << accepted << " of " << runs << " mutations were accepted\n";
  Require(accepted > 0 && accepted < runs, "mutations reach both outcomes");
}

}  // namespace
}  // namespace gpudict::fuzz

int main(int argc, char** argv) {
  gpudict::fuzz::Run(argc > 1 ? std::stoull(argv[1]) : 20'000, argc > 2 ? std::stoull(argv[2]) : 1);
}
