// Export: one capture, sent at its reader's pace.
#pragma once

#include <grpcpp/support/server_callback.h>

#include "server/rpc/intake.h"

namespace gpudict::server {

grpc::ServerWriteReactor<v1::ExportResponse>* StartExport(Intake& intake,
                                                          grpc::CallbackServerContext& context,
                                                          const v1::ExportRequest& request);

}  // namespace gpudict::server
