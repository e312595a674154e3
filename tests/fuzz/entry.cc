// The entry point that libFuzzer and AFL++ call.
#include <cstddef>
#include <cstdint>

#include "tests/fuzz/target.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  gpudict::fuzz::Decode({reinterpret_cast<const char*>(data), size});
  return 0;
}
