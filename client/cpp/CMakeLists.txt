add_library(gpudict_client STATIC
  access.cc backup.cc client.cc column.cc column_builder.cc convert.cc dictionary.cc error.cc
  export.cc input.cc merge.cc options.cc pipeline.cc record_file.cc retry.cc staging.cc
  stateless.cc transport.cc type.cc wire.cc)
target_link_libraries(gpudict_client
  PUBLIC absl::cord absl::status absl::statusor absl::time
  PRIVATE gpudict_proto absl::crc32c absl::str_format absl::strings utf8_range::utf8_validity)
