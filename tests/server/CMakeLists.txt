gpudict_add_test(batcher_test
  SOURCES batcher_test.cc LIBRARIES absl::flat_hash_map absl::synchronization)
gpudict_add_test(sequencer_test SOURCES sequencer_test.cc LIBRARIES gpudict_server)
