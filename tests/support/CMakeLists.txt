add_library(gpudict_test_server STATIC test_server.cc)
target_link_libraries(gpudict_test_server PUBLIC gpudict_server absl::statusor)
