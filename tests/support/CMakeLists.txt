add_library(gpudict_test_server STATIC test_server.cc)
target_link_libraries(gpudict_test_server PUBLIC gpudict_gateway absl::statusor)

add_library(gpudict_client_testing STATIC client_testing.cc columns.cc test_cluster.cc)
target_link_libraries(gpudict_client_testing
  PUBLIC gpudict_client gpudict_test_server GTest::gtest absl::strings absl::str_format)

add_library(gpudict_child STATIC child.cc)
target_link_libraries(gpudict_child PUBLIC absl::statusor absl::strings absl::time)

add_library(gpudict_raw_stub STATIC raw_stub.cc)
target_link_libraries(gpudict_raw_stub PUBLIC gpudict_client gpudict_proto GTest::gtest)

find_package(OpenSSL REQUIRED)
add_library(gpudict_certificates STATIC certificates.cc)
target_link_libraries(gpudict_certificates PRIVATE OpenSSL::Crypto)
