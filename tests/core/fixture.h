// Runs a test on each processor, with columns made from and read into strings of bytes.
#pragma once

#include <gtest/gtest.h>

#include <cstring>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/dictionary/map.h"
#include "tests/support/assertions.h"

namespace gpudict::testing {

using Rows = std::vector<std::string>;
using Found = std::vector<std::optional<std::string>>;
using Model = std::map<std::string, std::string>;

inline constexpr Type kStringType{Element::kString};

template <typename Number>
std::string BytesOf(Number number) {
  std::string bytes(sizeof number, '\0');
  std::memcpy(bytes.data(), &number, sizeof number);
  return bytes;
}

class Core : public ::testing::TestWithParam<const char*> {
 protected:
  void SetUp() override;

  Device& device() const { return *device_; }
  // The view lasts until the test ends.
  ColumnView Make(Type type, const Rows& rows);
  Found Read(Column column) const;

  absl::StatusOr<Written> Apply(Map& map, WriteMode mode, const Rows& keys, const Rows& values);
  Found Find(const Dictionary& dictionary, const Rows& keys);
  uint64_t Erase(Dictionary& dictionary, const Rows& keys);
  Model Contents(const Map& map) const;

  // Allocations succeed until this many have been made, and then fail. Negative for no limit.
  int allocations_left_ = -1;
  // This many allocations fail, and then they succeed.
  int failures_left_ = 0;

 private:
  std::unique_ptr<Device> device_;
  std::vector<Column> columns_;
};

}  // namespace gpudict::testing
