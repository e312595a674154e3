set(kernels limits.cu sorts.cu workload.cu)
add_executable(kernel_benchmark EXCLUDE_FROM_ALL
  ${kernels} bench.cc cpu.cc dictionaries.cc main.cc maps.cc)
target_link_libraries(kernel_benchmark PRIVATE gpudict_core absl::str_format CLI11::CLI11)
if(NOT GPUDICT_CUDA)
  set_source_files_properties(${kernels} PROPERTIES LANGUAGE CXX)
endif()
