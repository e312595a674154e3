// A call on a dictionary's rows, through a gateway. It is checked whole before it is split, so that
// bad input changes no shard, and plain columns are packed on the way in and unpacked on the way
// out.
#pragma once

#include "client/cpp/rpc/method.h"
#include "server/gateway/relay.h"

namespace gpudict::server {

class RowRelay {
 public:
  RowRelay(shards::Cluster& cluster, Device& host, const Meter& meter, const Relay::Errand& errand,
           shards::Call::AdmitReply admit_reply);

  // Errors are in the client library's form.
  shards::Task<> Run();
  uint64_t rows() const { return rows_; }

 private:
  v1::Column& Wire(size_t column) const;
  Role RoleOf(size_t column) const;
  uint64_t MaxResultBytes() const;

  shards::Task<> Prepare();
  shards::Task<absl::StatusOr<v1::DictionarySpec>> FetchSpec();
  absl::Status Pack(const v1::DictionarySpec* spec);
  absl::Status Finish();

  Device& host_;
  const Meter& meter_;
  const Relay::Errand& errand_;
  const client::Method& method_;
  shards::Call call_;
  const bool is_plain_;
  uint64_t rows_ = 0;
  // For the shard of each row.
  std::shared_ptr<void> charge_;
};

}  // namespace gpudict::server
