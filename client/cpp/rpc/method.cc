#include "client/cpp/rpc/method.h"

#include "absl/base/no_destructor.h"
#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"
#include "gpudict/shard/v1/shard.pb.h"

namespace gpudict::client {
namespace {

using google::protobuf::Descriptor;

std::vector<Method::Field> FieldsOfType(const Descriptor* message, const Descriptor* type) {
  std::vector<Method::Field> fields;
  for (int i = 0; i < message->field_count(); ++i) {
    if (message->field(i)->message_type() == type) fields.push_back(message->field(i));
  }
  return fields;
}

Method::Field FieldOfType(const Descriptor* message, const Descriptor* type) {
  const std::vector<Method::Field> fields = FieldsOfType(message, type);
  return fields.empty() ? nullptr : fields.front();
}

Method DescribeMethod(const google::protobuf::MethodDescriptor& method) {
  const Descriptor* request = method.input_type();
  const Descriptor* response = method.output_type();
  const Method::Field inserted = response->FindFieldByName("inserted");
  return {.path = absl::StrCat("/", method.service()->full_name(), "/", method.name()),
          .request_columns = FieldsOfType(request, v1::Column::descriptor()),
          .response_columns = FieldsOfType(response, v1::Column::descriptor()),
          .name = request->FindFieldByName("name"),
          .writer = FieldOfType(request, v1::Writer::descriptor()),
          .reply_space = FieldOfType(request, v1::SharedSpan::descriptor()),
          .instance = response->FindFieldByName("instance"),
          .count = inserted != nullptr ? inserted : response->FindFieldByName("erased"),
          .operation = FieldOfType(v1::StreamOperation::descriptor(), request),
          .result = FieldOfType(v1::StreamResult::descriptor(), response)};
}

absl::flat_hash_map<const Descriptor*, Method> DescribeMethods() {
  absl::flat_hash_map<const Descriptor*, Method> methods;
  for (const Descriptor* any :
       {v1::FindRequest::descriptor(), shard::v1::JoinRequest::descriptor()}) {
    const google::protobuf::ServiceDescriptor& service = *any->file()->service(0);
    for (int i = 0; i < service.method_count(); ++i) {
      methods.emplace(service.method(i)->input_type(), DescribeMethod(*service.method(i)));
    }
  }
  return methods;
}

}  // namespace

const Method& Method::Of(const Message& request) {
  static const absl::NoDestructor methods(DescribeMethods());
  return methods->at(request.GetDescriptor());
}

std::string NameIn(const Message& request) {
  return request.GetReflection()->GetString(request, Method::Of(request).name);
}

absl::InlinedVector<v1::Column*, 2> ColumnsOf(Message& message,
                                              const std::vector<Method::Field>& fields) {
  const google::protobuf::Reflection& reflection = *message.GetReflection();
  absl::InlinedVector<v1::Column*, 2> columns;
  for (const Method::Field field : fields) {
    if (!reflection.HasField(message, field)) continue;
    columns.push_back(&MutableField<v1::Column>(message, field));
  }
  return columns;
}

std::unique_ptr<Message> CopyOf(const Message& message) {
  std::unique_ptr<Message> copy(message.New());
  copy->CopyFrom(message);
  return copy;
}

void OwnBytes(v1::Column& column) {
  column.set_data(absl::Cord(std::string(column.data())));
  column.set_offsets(absl::Cord(std::string(column.offsets())));
}

}  // namespace gpudict::client
