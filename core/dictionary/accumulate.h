// Combining rows into stored numbers, atomically.
#pragma once

#include <cuda_fp16.h>

#include <cstdint>
#include <cuda/std/bit>

#include "core/dictionary/map.h"

namespace gpudict {

// A number of 1 to 8 bytes, changed through atomics on the `Word` around it.
template <typename Word>
class AtomicNumber {
 public:
  GPUDICT_HD AtomicNumber(std::byte* address, uint32_t width)
      : shift_(8 * (reinterpret_cast<uintptr_t>(address) % sizeof(Word))),
        word_(reinterpret_cast<Word*>(address - shift_ / 8)),
        mask_(~Word{0} >> (8 * (sizeof(Word) - width))) {}

  // Replaces the bits by `change(bits)`.
  template <typename Change>
  GPUDICT_HD void Update(const Change& change) const {
    Word seen = Atomic(*word_).load(kRelaxed);
    while (true) {
      const auto bits = static_cast<Word>(change(seen >> shift_ & mask_));
      const Word next = (seen & ~(mask_ << shift_)) | bits << shift_;
      if (next == seen || Atomic(*word_).compare_exchange_strong(seen, next, kRelaxed)) return;
    }
  }

  // A swap loop would crawl on a hot key. So this adds to the whole word, then takes back each
  // carry that ran into a neighbouring number, by adding -1 there in the same way.
  GPUDICT_HD void WrappingAdd(Word bits) const {
    const Word boundaries = ~Word{0} / mask_ - 1;
    for (Word addend = bits << shift_; addend != 0;) {
      const Word before = Atomic(*word_).fetch_add(addend, kRelaxed);
      addend = ((before ^ addend ^ (before + addend)) & boundaries) * mask_;
    }
  }

 private:
  uint32_t shift_;
  Word* word_;
  Word mask_;
};

struct KeepExtreme {
  NumberOrder order;
  bool largest;
  uint64_t operand;

  GPUDICT_HD uint64_t operator()(uint64_t bits) const {
    const uint64_t theirs = order.Rank(bits);
    const uint64_t ours = order.Rank(operand);
    return (largest ? ours > theirs : ours < theirs) ? operand : bits;
  }
};

struct AddFloat {
  float operand;

  GPUDICT_HD uint32_t operator()(uint32_t bits) const {
    return cuda::std::bit_cast<uint32_t>(cuda::std::bit_cast<float>(bits) + operand);
  }
};

struct AddHalf {
  __half operand;

  GPUDICT_HD uint32_t operator()(uint32_t bits) const {
    const __half stored = __ushort_as_half(static_cast<uint16_t>(bits));
    return __half_as_ushort(__float2half(__half2float(stored) + __half2float(operand)));
  }
};

GPUDICT_HD void AtomicAddFloat(std::byte* address, uint32_t width, uint64_t bits) {
  if (width == 8) {
    Atomic(*reinterpret_cast<double*>(address))
        .fetch_add(cuda::std::bit_cast<double>(bits), kRelaxed);
  } else if (width == 4) {
    const auto operand = cuda::std::bit_cast<float>(static_cast<uint32_t>(bits));
    // A GPU's atomic add flushes subnormals to zero, which only a tiny operand can notice.
    if (operand > 0x1p-100F || operand < -0x1p-100F) {
      Atomic(*reinterpret_cast<float*>(address)).fetch_add(operand, kRelaxed);
    } else {
      AtomicNumber<uint32_t>(address, 4).Update(AddFloat{operand});
    }
  } else {
    const __half operand = __ushort_as_half(static_cast<uint16_t>(bits));
#ifdef __CUDA_ARCH__
    atomicAdd(reinterpret_cast<__half*>(address), operand);
#else
    AtomicNumber<uint32_t>(address, 2).Update(AddHalf{operand});
#endif
  }
}

// One index for each number of each row. The row that claimed a slot has stored its value already.
struct CombineRows {
  Type type;
  NumberOrder order;
  WriteMode mode;
  TableView table;
  // Empty if the values lie in the slots.
  Cells heap;
  Cells values;
  Writers claims;

  GPUDICT_HD void operator()(uint64_t index) const {
    const uint64_t row = type.dimension == 0 ? index : index / type.dimension;
    if (claims.claimed[row] != 0) return;
    const uint32_t width = type.element_width();
    const uint64_t at = (index - row * type.elements()) * width;
    const uint64_t slot = claims.slots[row];
    const std::byte* cell = heap.data == nullptr ? table.payload_address(slot)
                                                 : heap[table.payload(slot) & kIndexMask].data;
    auto* address = const_cast<std::byte*>(cell) + at;
    const uint64_t operand = LoadWord(values[row].data + at, width);
    if (mode == WriteMode::kSum && type.is_float()) {
      AtomicAddFloat(address, width, operand);
    } else if (width == 8) {
      Combine(AtomicNumber<uint64_t>(address, width), operand);
    } else {
      Combine(AtomicNumber<uint32_t>(address, width), operand);
    }
  }

  template <typename Word>
  GPUDICT_HD void Combine(const AtomicNumber<Word>& number, uint64_t operand) const {
    if (mode == WriteMode::kSum) {
      number.WrappingAdd(static_cast<Word>(operand));
    } else {
      number.Update(KeepExtreme{order, mode == WriteMode::kMax, operand});
    }
  }

  void Prefetch(uint64_t index) const {
    if (type.dimension == 0) GPUDICT_PREFETCH(table.key_address(claims.slots[index]));
  }
};

}  // namespace gpudict
