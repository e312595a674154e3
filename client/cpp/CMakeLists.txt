add_library(gpudict_client STATIC
  access.cc backup.cc byte_buffer.cc client.cc column.cc column_builder.cc convert.cc
  dictionary.cc error.cc export.cc input.cc merge.cc options.cc pipeline.cc record_file.cc retry.cc
  shared_buffer.cc staging.cc stateless.cc transport.cc type.cc wire.cc
  async/async_dictionary.cc async/joined_call.cc
  rpc/connections.cc rpc/joined_read.cc rpc/method.cc rpc/operation_stream.cc rpc/outbox.cc
  rpc/server_endpoint.cc
  shared/region.cc shared/region_pool.cc shared/reply_space.cc shared/shared_call.cc
  shared/shared_export.cc)
set_target_properties(gpudict_client PROPERTIES UNITY_BUILD_BATCH_SIZE 20)
target_link_libraries(gpudict_client
  PUBLIC absl::any_invocable absl::cord absl::status absl::statusor absl::synchronization absl::time
  PRIVATE gpudict_proto absl::absl_check absl::crc32c absl::flat_hash_map absl::str_format
          absl::strings utf8_range::utf8_validity)

add_library(gpudict_routing OBJECT
  shards/cluster.cc shards/columns.cc shards/deal.cc shards/export_source.cc shards/import.cc
  shards/join.cc shards/merged_export.cc shards/names.cc shards/packed.cc shards/parts.cc
  shards/placement.cc shards/router.cc shards/routing.cc shards/rows.cc shards/scratch.cc
  shards/split_call.cc)
# -O2 leaves the loops that hash keys unvectorised.
set_source_files_properties(shards/placement.cc PROPERTIES COMPILE_OPTIONS -ftree-vectorize)
# GCC takes the frame of a coroutine in a batch of sources for a type in a header.
target_compile_options(gpudict_routing PRIVATE -Wno-subobject-linkage)
target_link_libraries(gpudict_routing PRIVATE gpudict_shard_proto)
target_sources(gpudict_client PRIVATE $<TARGET_OBJECTS:gpudict_routing>)
target_link_libraries(gpudict_client PRIVATE gpudict_shard_proto absl::flat_hash_set absl::random_random)
