add_library(gpudict_simulated_disk STATIC simulated_disk.cc)
target_link_libraries(gpudict_simulated_disk PUBLIC gpudict_storage absl::synchronization)

gpudict_add_test(storage_test
  SOURCES
    crash_test.cc
    damage_test.cc
    full_disk_test.cc
    log_test.cc
    posix_test.cc
    snapshot_test.cc
    store_fixture.cc
  LIBRARIES gpudict_simulated_disk)

if(GPUDICT_SANITIZE STREQUAL thread)
  add_library(gpudict_visible_abseil OBJECT visible_abseil.cc)
  target_link_libraries(gpudict_visible_abseil PUBLIC absl::synchronization absl::time)
  set_target_properties(gpudict_visible_abseil PROPERTIES CXX_VISIBILITY_PRESET hidden)
  target_link_libraries(storage_test PRIVATE gpudict_visible_abseil)
endif()
