#include "tests/support/test_cluster.h"

#include "absl/strings/str_cat.h"
#include "client/cpp/shards/placement.h"

namespace gpudict::testing {

TestCluster::TestCluster(uint32_t count, const server::Options& options,
                         server::Options for_gateway) {
  for (uint32_t index = 0; index < count; ++index) {
    server::Options own = options;
    own.shard_index = index;
    own.shard_count = count;
    shards_.push_back(Must(TestServer::Start(std::move(own))));
  }
  for_gateway.shards = List();
  gateway_ = Must(TestServer::Start(std::move(for_gateway)));
}

std::string TestCluster::List(const std::vector<uint32_t>& indexes) const {
  std::string list;
  for (size_t i = 0; i < (indexes.empty() ? shards_.size() : indexes.size()); ++i) {
    absl::StrAppend(&list, i == 0 ? "" : ",", shard(indexes.empty() ? i : indexes[i]).address());
  }
  return list;
}

Client TestCluster::ConnectDirectly(Options options) const {
  options.server = List();
  return Must(Client::Connect(options));
}

std::vector<uint32_t> ShardsOf(const Column& keys, uint32_t count) {
  std::vector<shards::Owner> owners(keys.rows());
  shards::PlaceKeys(keys, count, owners.data());
  return {owners.begin(), owners.end()};
}

}  // namespace gpudict::testing
