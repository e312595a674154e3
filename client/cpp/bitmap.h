// A growing row of bits, lowest first, as in Arrow's validity buffers.
#pragma once

#include <cstdint>
#include <string>

namespace gpudict::client {

inline bool BitAt(const uint8_t* bits, uint64_t index) {
  return (bits[index / 8] >> (index % 8) & 1) != 0;
}

// Null if there are none, which in a validity means that no row is null.
inline const uint8_t* BitsOf(const std::string& bytes) {
  return bytes.empty() ? nullptr : reinterpret_cast<const uint8_t*>(bytes.data());
}

// The spare bits of the last byte are always 0.
class Bitmap {
 public:
  void Append(bool bit) {
    if (size_ % 8 == 0) bytes_.push_back(0);
    bytes_.back() |= static_cast<char>(bit << (size_++ % 8));
  }

  // Appends `count` bits from bit `first` of `bits`, or as many ones if `bits` is null.
  void Append(const uint8_t* bits, uint64_t first, uint64_t count) {
    const uint64_t end = first + count;
    const auto append_one = [&] { Append(bits == nullptr || BitAt(bits, first)); };
    for (; first < end && size_ % 8 != 0; ++first) append_one();
    const uint64_t whole_bytes = (end - first) / 8;
    if (bits == nullptr) {
      bytes_.append(whole_bytes, '\xff');
    } else if (const uint8_t* from = bits + first / 8; first % 8 == 0) {
      bytes_.append(reinterpret_cast<const char*>(from), whole_bytes);
    } else {
      for (uint64_t i = 0; i < whole_bytes; ++i) {
        bytes_.push_back(static_cast<char>((from[i] | from[i + 1] << 8) >> (first % 8)));
      }
    }
    size_ += whole_bytes * 8;
    for (first += whole_bytes * 8; first < end; ++first) append_one();
  }

  void Reset(uint64_t index) { bytes_[index / 8] &= static_cast<char>(~(1 << (index % 8))); }

  uint64_t size() const { return size_; }
  const std::string& bytes() const { return bytes_; }
  const uint8_t* data() const { return reinterpret_cast<const uint8_t*>(bytes_.data()); }

 private:
  std::string bytes_;
  uint64_t size_ = 0;
};

}  // namespace gpudict::client
