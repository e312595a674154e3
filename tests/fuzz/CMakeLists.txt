# For a fuzzing engine, link entry.cc and one target with it in place of driver.cc.
add_library(gpudict_fuzz_driver OBJECT driver.cc entry.cc)

function(gpudict_add_fuzz_target name)
  add_executable(${name} ${name}.cc)
  target_link_libraries(${name} PRIVATE gpudict_fuzz_driver ${ARGN})
  target_compile_options(${name} PRIVATE -Og)
  add_test(NAME ${name} COMMAND ${name})
endfunction()

gpudict_add_fuzz_target(backup_fuzz gpudict_client gpudict_proto)
gpudict_add_fuzz_target(column_fuzz gpudict_server utf8_range::utf8_validity)
gpudict_add_fuzz_target(store_fuzz gpudict_simulated_disk)
