add_subdirectory(storage)
