add_library(gpudict_storage STATIC
  directory.cc
  format.cc
  log.cc
  posix_file_system.cc
  record_reader.cc
  record_writer.cc
  recovery.cc
  segment.cc
  store.cc)
target_link_libraries(gpudict_storage
  PUBLIC gpudict_status absl::any_invocable absl::function_ref
  PRIVATE absl::crc32c absl::random_random absl::str_format absl::synchronization absl::time)
