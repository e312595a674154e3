gpudict_add_test(client_test
  SOURCES
    access_test.cc async_test.cc backup_test.cc column_test.cc convert_test.cc
    in_parts_test.cc cutting_test.cc flaky_link.cc merging_test.cc outbox_test.cc
    region_pool_test.cc
    region_test.cc replacement_test.cc retry_test.cc shared_buffer_test.cc shared_memory_test.cc
    sorted_runs_test.cc
  LIBRARIES gpudict_client_testing gpudict_proto gpudict_certificates)
