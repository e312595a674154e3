// Arrays of 1-, 2-, 4- or 8-byte words whose width is known only at run time.
//
// The branch on the width is the same for every thread, so it costs next to nothing and lets one
// kernel serve all the number types.
#pragma once

#include <cstddef>
#include <cstdint>

#include "core/device/portable.h"

namespace gpudict {

// May alias: one buffer is written as one type and read as another.
template <typename T>
struct [[gnu::may_alias]] Aliased {
  T value;
};

template <typename T>
GPUDICT_HD T& As(const std::byte* address) {
  return reinterpret_cast<Aliased<T>*>(const_cast<std::byte*>(address))->value;
}

// Zero-extends.
GPUDICT_HD uint64_t LoadWord(const std::byte* address, uint32_t width) {
  if (width == 8) return As<uint64_t>(address);
  if (width == 4) return As<uint32_t>(address);
  if (width == 2) return As<uint16_t>(address);
  return As<uint8_t>(address);
}

// Truncates.
GPUDICT_HD void StoreWord(std::byte* address, uint32_t width, uint64_t word) {
  if (width == 8) {
    As<uint64_t>(address) = word;
  } else if (width == 4) {
    As<uint32_t>(address) = static_cast<uint32_t>(word);
  } else if (width == 2) {
    As<uint16_t>(address) = static_cast<uint16_t>(word);
  } else {
    As<uint8_t>(address) = static_cast<uint8_t>(word);
  }
}

struct Words {
  std::byte* data = nullptr;
  uint32_t width = 8;

  GPUDICT_HD explicit operator bool() const { return data != nullptr; }
  GPUDICT_HD uint64_t operator[](uint64_t index) const {
    return LoadWord(data + index * width, width);
  }
  GPUDICT_HD void Set(uint64_t index, uint64_t word) const {
    StoreWord(data + index * width, width, word);
  }
};

// The narrower width that holds every index up to `count`.
GPUDICT_HD uint32_t IndexWidth(uint64_t count) { return count < UINT32_MAX ? 4 : 8; }

}  // namespace gpudict
