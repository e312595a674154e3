// Small calls share a stream, and each still ends as it would have alone.
#include <grpcpp/health_check_service_interface.h>
#include <grpcpp/security/server_credentials.h>
#include <grpcpp/server_builder.h>

#include <atomic>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "client/cpp/wire.h"
#include "gpudict/v1/service.grpc.pb.h"
#include "tests/client/cpp/fixture.h"
#include "tests/support/test_cluster.h"

namespace gpudict::testing {
namespace {

using Merging = RelayedTest;

TEST_F(Merging, EachThreadGetsItsOwnResultsAndErrors) {
  const Dictionary map = Must(client.Create("d", MapOf("int64", "int64")));
  const Dictionary dropped = Must(client.Create("dropped", MapOf("int64", "int64")));
  Must(dropped.Drop());
  InParallel(32, [&](int me) {
    for (int64_t round = 1; round <= 20; ++round) {
      EXPECT_EQ(Must(map.Accumulate(Ints({me, -1}), Ints({me, 1}))) > 0, round == 1);
      EXPECT_REFUSED(dropped.Upsert(Ints({me}), Ints({me})), kDictionaryNotFound);
      EXPECT_EQ(Must(map.Find(Ints({me, 99}))), Ints({me * round, kNull}));
    }
  });
  EXPECT_EQ(Must(map.Find(Ints({-1}))), Ints({32 * 20}));
}

TEST_F(Merging, JoinedReadsOutliveBrokenConnections) {
  const Column words = Numerals(0, 1000);
  Must(Must(client.Create("d", MapOf("int64", "string"))).Upsert(Range(0, 1000), words));
  const Dictionary map = Must(Relayed().Open("d"));
  link.BreakOneIn(20);
  InParallel(16, [&](int me) {
    for (int64_t round = 0; round < 20 || link.breaks() < 3; ++round) {
      const int64_t first = (me * 61 + round) % 900;
      ASSERT_EQ(Must(map.Find(Range(first, 1 + me))), words.Slice(first, 1 + me));
    }
  });
}

TEST_F(Merging, ReplyTooLargeForTheStreamStillComesFromOneCall) {
  const Dictionary map =
      Must(ConnectTo(*server, {.shared_memory = false}).Create("d", MapOf("int64", "string")));
  const std::string large(1 << 20, 'v');
  Must(map.Upsert(Ints({1}), Strings({large})));
  const uint64_t calls = Must(map.GetInfo()).calls;
  EXPECT_EQ(Must(map.Find(Range(1, 5, 0))), Strings(Rows(5, large)));
  EXPECT_EQ(Must(map.InsertAndFind(Range(1, 5, 0), Numerals(0, 5))).values,
            Strings(Rows(5, large)));
  EXPECT_EQ(Must(map.GetInfo()).calls, calls + 2);
}

TEST_F(Merging, DeadlineEndsACallAndNotTheStream) {
  const Dictionary set =
      Must(Relayed({.call_timeout = absl::Seconds(1)}).Create("d", SetOf("int64")));
  Must(set.Insert(Ints({1})));
  link.Stall(true);
  const absl::Status status = set.Insert(Range(100, 4000)).status();
  EXPECT_TRUE(absl::IsDeadlineExceeded(status)) << status;
  EXPECT_TRUE(absl::StrContains(status.message(), "may or may not")) << status;
  link.Stall(false);
  EXPECT_EQ(Must(set.Contains(Ints({1, 2}))), std::vector({true, false}));
}

TEST(MergingThroughAGateway, ReadsThatAShardNeverAnswersHoldNoneBack) {
  const TestCluster cluster;
  FlakyLink link(cluster.shard(0).address());
  const auto gateway =
      Must(TestServer::Start({.shards = absl::StrCat(link.address(), ",", cluster.List({1, 2}))}));
  const Dictionary set =
      Must(ConnectTo(*gateway, {.call_timeout = absl::Seconds(2)}).Create("d", SetOf("int64")));
  const Column elsewhere = Ints({1});
  ASSERT_NE(ShardsOf(elsewhere, 3).front(), 0);
  link.Stall(true);
  InParallel(
      8, [&](int) { EXPECT_TRUE(absl::IsDeadlineExceeded(set.Contains(Range(0, 100)).status())); });
  EXPECT_OK(set.Contains(elsewhere));
  link.Stall(false);
}

// Has a set that holds every key. Counts the calls for the stream and the regions that it lacks.
class UnaryOnly final : public v1::DictionaryService::Service {
 public:
  std::atomic<int> unimplemented = 0;

 private:
  grpc::Status Info(grpc::ServerContext* /*context*/, const v1::InfoRequest* /*request*/,
                    v1::InfoResponse* response) override {
    *response->mutable_info()->mutable_spec() = ToWire(SetOf("int64"));
    return grpc::Status::OK;
  }
  grpc::Status Contains(grpc::ServerContext* /*context*/, const v1::ContainsRequest* request,
                        v1::ContainsResponse* response) override {
    response->set_bitmap(std::string(request->keys().rows() / 8 + 1, '\xff'));
    return grpc::Status::OK;
  }
  grpc::Status Stream(
      grpc::ServerContext* context,
      grpc::ServerReaderWriter<v1::StreamResponse, v1::StreamRequest>* stream) override {
    ++unimplemented;
    return Service::Stream(context, stream);
  }
  grpc::Status OpenRegion(grpc::ServerContext* context, const v1::OpenRegionRequest* request,
                          v1::OpenRegionResponse* response) override {
    ++unimplemented;
    return Service::OpenRegion(context, request, response);
  }
};

TEST_F(Merging, ServerWithOnlyUnaryCallsIsAskedOnceForMore) {
  UnaryOnly service;
  int port = 0;
  grpc::EnableDefaultHealthCheckService(true);
  const auto plain = grpc::ServerBuilder()
                         .AddListeningPort("127.0.0.1:0", grpc::InsecureServerCredentials(), &port)
                         .RegisterService(&service)
                         .BuildAndStart();
  const Dictionary set =
      Must(Must(Client::Connect({.server = absl::StrCat("127.0.0.1:", port)})).Open("d"));
  for (const int64_t rows : {1, 100'000, 1, 100'000}) {
    EXPECT_EQ(Must(set.Contains(Range(0, rows))), std::vector(rows, true));
  }
  EXPECT_EQ(service.unimplemented, 2);
}

}  // namespace
}  // namespace gpudict::testing
