// What each fuzz target provides.
#pragma once

#include <cstdio>
#include <cstdlib>
#include <string>
#include <string_view>
#include <vector>

namespace gpudict::fuzz {

// Whether the decoder accepts `input`. Aborts if it misbehaves.
bool Decode(std::string_view input);

// Inputs that Decode accepts.
std::vector<std::string> Seeds();

inline void Require(bool holds, const char* promise) {
  if (holds) return;
  std::fprintf(stderr, "broken: %s\n", promise);
  std::abort();
}

}  // namespace gpudict::fuzz
