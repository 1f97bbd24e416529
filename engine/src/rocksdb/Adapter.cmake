# weir_rocksdb: the storage port on RocksDB.
if(WEIR_HAS_ROCKSDB)
  add_library(weir_rocksdb STATIC
    ${CMAKE_CURRENT_LIST_DIR}/bulk_load.cpp
    ${CMAKE_CURRENT_LIST_DIR}/directory_lock.cpp
    ${CMAKE_CURRENT_LIST_DIR}/memory_budget.cpp
    ${CMAKE_CURRENT_LIST_DIR}/rocks_database.cpp
    ${CMAKE_CURRENT_LIST_DIR}/rocks_storage.cpp
    ${CMAKE_CURRENT_LIST_DIR}/row_cache.cpp)
  weir_compile_options(weir_rocksdb)
  # The shared library brings its compression libraries along; the static one leaves them to us.
  target_link_libraries(weir_rocksdb PRIVATE weir_core_internal
    $<IF:$<TARGET_EXISTS:RocksDB::rocksdb-shared>,RocksDB::rocksdb-shared,RocksDB::rocksdb>)
endif()
