// Draws writes of every kind that a server should accept.
#pragma once

#include <cstdint>
#include <random>
#include <set>
#include <string>

#include "tests/durability/model.h"

namespace gpudict::testing {

// A map of sums that several writers use at once, each with keys of its own.
inline constexpr char kSharedName[] = "shared";
inline constexpr Shape kSharedShape = {client::Element::kInt64, client::Element::kFloat64};

class RandomWrites {
 public:
  // `owner` sets this writer's dictionaries and shared keys apart from other writers'.
  RandomWrites(uint64_t seed, int owner) : random_(seed), owner_(owner) {}

  // `model` has the writer's own dictionaries, and the shared one if it is to be used.
  Write Next(const Model& model);

  // The part of a server's contents that this writer answers for.
  Model OwnPart(const Model& all) const;

 private:
  uint64_t Below(uint64_t bound) { return random_() % bound; }
  std::string NamePrefix() const;
  std::string Key(const Write& write);
  std::string Value(const Shape& shape);
  Write::Kind ChooseKind(const Write& write);
  void AddRows(Write& write);
  void AddVocabulary(Write& write);

  std::mt19937_64 random_;
  int owner_;
  // Encoders that may still be imported into.
  std::set<std::string> untouched_;
};

}  // namespace gpudict::testing
