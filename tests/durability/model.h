// What a server's dictionaries should hold after a sequence of writes.
#pragma once

#include <cstdint>
#include <cstring>
#include <map>
#include <string>
#include <vector>

#include "client/cpp/type.h"
#include "tests/support/columns.h"

namespace gpudict::testing {

// Undoes BytesOf.
template <typename T>
T NumberIn(const std::string& bytes) {
  T number;
  std::memcpy(&number, bytes.data(), sizeof(T));
  return number;
}

struct Shape {
  client::Element key;
  // kNone for a set.
  client::Element value;
  uint32_t dimension = 0;
  bool encoder = false;

  bool operator==(const Shape&) const = default;
};

struct ModelDictionary {
  Shape shape;
  // 0 until the server has named it.
  uint64_t instance = 0;
  std::string uuid;
  int64_t next_code = 0;
  bool frozen = false;
  std::map<std::string, std::string> entries;

  bool operator==(const ModelDictionary&) const = default;
};

using Model = std::map<std::string, ModelDictionary>;

struct Write {
  enum class Kind {
    kCreate,
    kDrop,
    kClear,
    kRename,
    kFreeze,
    kInsert,
    kUpsert,
    kSum,
    kErase,
    kEncode,
    kImport,
  };

  Kind kind;
  std::string name;
  // The dictionary that is written to, or to be created, without its entries.
  ModelDictionary target;
  std::string new_name;
  std::vector<std::string> keys;
  std::vector<std::string> values;
};

struct Reply {
  // Keys inserted or erased.
  uint64_t count = 0;
  // Empty where a frozen encoder has none.
  std::vector<std::string> codes;
  // Of a created dictionary.
  uint64_t instance = 0;

  bool operator==(const Reply&) const = default;
};

// `write` must be one that a server accepts.
Reply Apply(const Write& write, Model& model);

// A line for each dictionary and each entry.
std::string Describe(const Model& model);

}  // namespace gpudict::testing
