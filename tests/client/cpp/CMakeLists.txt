find_package(OpenSSL REQUIRED)

gpudict_add_test(client_test
  SOURCES
    access_test.cc backup_test.cc certificates.cc column_test.cc convert_test.cc cutting_test.cc
    flaky_link.cc replacement_test.cc retry_test.cc
  LIBRARIES gpudict_client_testing OpenSSL::Crypto)
