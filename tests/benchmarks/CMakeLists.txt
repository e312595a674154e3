add_subdirectory(kernels)
add_executable(storage_benchmark storage_benchmark.cc)
target_link_libraries(storage_benchmark PRIVATE
  absl::flags_parse gpudict_client gpudict_server_process gpudict_test_server)

add_executable(service_benchmark service_benchmark.cc)
target_link_libraries(service_benchmark PRIVATE gpudict_client absl::str_format CLI11::CLI11)
