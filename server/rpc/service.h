// The handlers of gpudict.v1.DictionaryService.
#pragma once

#include <memory>

namespace grpc {
class Service;
}  // namespace grpc

namespace gpudict::server {

class Access;
class Engine;

// `engine` and `access` must outlive the service.
std::unique_ptr<grpc::Service> MakeService(Engine& engine, const Access& access);

}  // namespace gpudict::server
