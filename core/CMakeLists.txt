add_library(gpudict_status STATIC status.cc)
target_link_libraries(gpudict_status PUBLIC absl::status absl::statusor absl::strings absl::cord)

add_subdirectory(storage)
