add_library(gpudict_server_process STATIC server_process.cc)
target_link_libraries(gpudict_server_process PUBLIC gpudict_child)
add_dependencies(gpudict_server_process gpudict-server)

gpudict_add_test(durability_test
  SOURCES
    connection.cc
    fault_test.cc
    format_test.cc
    full_disk_test.cc
    kill_test.cc
    ledger.cc
    linearizability.cc
    linearizability_test.cc
    model.cc
    overload_test.cc
    process_test.cc
    random_writes.cc
    soak_test.cc
  LIBRARIES
    gpudict_client_testing gpudict_raw_stub gpudict_server_process gpudict_simulated_disk)

# Turns the files of format_v1/ into pairs of string literals.
file(GLOB fixtures CONFIGURE_DEPENDS format_v1/*)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${fixtures})
set(pairs "")
foreach(fixture IN LISTS fixtures)
  cmake_path(GET fixture FILENAME name)
  file(READ ${fixture} bytes HEX)
  string(REGEX REPLACE "(..)" "\\\\x\\1" bytes "${bytes}")
  string(APPEND pairs "{\"${name}\", \"${bytes}\"sv},\n")
endforeach()
file(GENERATE OUTPUT format_v1.inc CONTENT "${pairs}")
target_include_directories(durability_test PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
