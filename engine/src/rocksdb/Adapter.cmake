# weir_rocksdb: the storage port on RocksDB.
if(WEIR_HAS_ROCKSDB)
  add_library(weir_rocksdb STATIC
    ${CMAKE_CURRENT_LIST_DIR}/bulk_load.cpp
    ${CMAKE_CURRENT_LIST_DIR}/directory_lock.cpp
    ${CMAKE_CURRENT_LIST_DIR}/memory_budget.cpp
    ${CMAKE_CURRENT_LIST_DIR}/open_files.cpp
    ${CMAKE_CURRENT_LIST_DIR}/private_env.cpp
    ${CMAKE_CURRENT_LIST_DIR}/rocks_database.cpp
    ${CMAKE_CURRENT_LIST_DIR}/rocks_storage.cpp
    ${CMAKE_CURRENT_LIST_DIR}/row_cache.cpp
    ${CMAKE_CURRENT_LIST_DIR}/small_ranges.cpp)
  weir_compile_options(weir_rocksdb)
  weir_use_internals(weir_rocksdb weir_core)
  target_link_libraries(weir_rocksdb PRIVATE ${WEIR_ROCKSDB_LIBRARY})
endif()
