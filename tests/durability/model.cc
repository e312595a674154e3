#include "tests/durability/model.h"

#include <algorithm>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"

namespace gpudict::testing {
namespace {

using enum Write::Kind;

void ApplyRow(const Write& write, size_t row, ModelDictionary& dictionary, Reply& reply) {
  const std::string& key = write.keys[row];
  if (write.kind == kErase) {
    reply.count += dictionary.entries.erase(key);
    return;
  }
  if (write.kind == kEncode && dictionary.frozen && !dictionary.entries.contains(key)) {
    reply.codes.emplace_back();
    return;
  }

  const std::string value = write.kind == kEncode  ? BytesOf(dictionary.next_code)
                            : write.values.empty() ? ""
                                                   : write.values[row];
  const auto [entry, inserted] = dictionary.entries.emplace(key, value);
  std::string& stored = entry->second;
  reply.count += inserted && write.kind != kImport;
  if (write.kind == kUpsert) stored = value;
  if (write.kind == kSum && !inserted)
    stored = BytesOf(NumberIn<double>(stored) + NumberIn<double>(value));
  if (write.kind == kEncode) reply.codes.push_back(stored);
  if (dictionary.shape.encoder) {
    dictionary.next_code = std::max(dictionary.next_code, NumberIn<int64_t>(stored) + 1);
  }
}

}  // namespace

Reply Apply(const Write& write, Model& model) {
  Reply reply;
  ModelDictionary& dictionary = model[write.name];
  switch (write.kind) {
    case kCreate:
      dictionary = write.target;
      break;
    case kRename:
      model[write.new_name] = std::move(dictionary);
      [[fallthrough]];
    case kDrop:
      model.erase(write.name);
      break;
    case kClear:
      dictionary.entries.clear();
      break;
    case kFreeze:
      dictionary.frozen = true;
      break;
    default:
      for (size_t row = 0; row < write.keys.size(); ++row) ApplyRow(write, row, dictionary, reply);
  }
  return reply;
}

std::string Describe(const Model& model) {
  std::string text;
  for (const auto& [name, dictionary] : model) {
    const Shape& shape = dictionary.shape;
    const bool is_set = shape.value == client::Element::kNone;
    absl::StrAppend(&text, name, ": ", client::TypeName(shape.key), " to ",
                    is_set ? "nothing" : client::TypeName(shape.value, shape.dimension),
                    ", instance ", dictionary.instance);
    if (shape.encoder) {
      absl::StrAppend(&text, ", encoder ", dictionary.uuid, ", next code ", dictionary.next_code,
                      dictionary.frozen ? ", frozen" : "");
    }
    text += "\n";
    for (const auto& [key, value] : dictionary.entries) {
      absl::StrAppend(&text, "  [", absl::BytesToHexString(key), "] [",
                      absl::BytesToHexString(value), "]\n");
    }
  }
  return text;
}

}  // namespace gpudict::testing
