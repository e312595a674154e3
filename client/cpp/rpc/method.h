// What the API's descriptors say about a call, so that code below Endpoint serves every method.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "client/cpp/endpoint.h"
#include "gpudict/v1/service.pb.h"

namespace gpudict::client {

struct Method {
  using Field = const google::protobuf::FieldDescriptor*;

  // The method that takes this type of message, in the API or among the shards' steps.
  static const Method& Of(const Message& request);

  // Such as "/gpudict.v1.DictionaryService/Find".
  std::string path;
  // The fields of the type Column.
  std::vector<Field> request_columns;
  std::vector<Field> response_columns;
  // Each is null if the method has none: three fields of the request, two of the response, one of
  // StreamOperation and one of StreamResult.
  Field name = nullptr;
  Field writer = nullptr;
  Field reply_space = nullptr;
  Field instance = nullptr;
  // Of the rows that were inserted or erased.
  Field count = nullptr;
  Field operation = nullptr;
  Field result = nullptr;
};

template <typename T>
const T& FieldIn(const Message& message, Method::Field field) {
  return static_cast<const T&>(message.GetReflection()->GetMessage(message, field));
}

template <typename T>
T& MutableField(Message& message, Method::Field field) {
  return static_cast<T&>(*message.GetReflection()->MutableMessage(&message, field));
}

// Of the dictionary.
std::string NameIn(const Message& request);

// Those of the columns in `fields` that are set.
absl::InlinedVector<v1::Column*, 2> ColumnsOf(Message& message,
                                              const std::vector<Method::Field>& fields);

// Shares the bytes of the original's Cords.
std::unique_ptr<Message> CopyOf(const Message& message);
// Replaces Cords that may view someone else's memory by copies.
void OwnBytes(v1::Column& column);

}  // namespace gpudict::client
