gpudict_add_test(large_test SOURCES large_test.cc LIBRARIES gpudict_client_testing)
# Its loops run over hundreds of millions of rows.
target_compile_options(large_test PRIVATE -O2)
