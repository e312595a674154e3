gpudict_add_test(shards_test
  SOURCES
    codes_test.cc columns_test.cc credentials_test.cc export_test.cc gateway_test.cc
    halfway_test.cc outage_test.cc placement_test.cc position_test.cc
  LIBRARIES gpudict_client_testing gpudict_raw_stub gpudict_shard_proto gpudict_certificates)
