add_executable(service_benchmark
  bench.cc echo.cc interference.cc main.cc matrix.cc operations.cc plain_endpoint.cc
  raw_load.cc shards.cc shared_memory.cc single_keys.cc tcp.cc valkey.cc)
target_link_libraries(service_benchmark PRIVATE
  gpudict_child gpudict_client_testing gpudict_proto CLI11::CLI11 gpudict_certificates)
add_dependencies(service_benchmark gpudict-server)
