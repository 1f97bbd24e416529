weir_library(weir_simulator kernel broker client disk faults world journal topologies loops
             USES weir_core)
target_link_libraries(weir_simulator PRIVATE Boost::context ${CMAKE_DL_LIBS})
target_link_libraries(weir_simulator_internal INTERFACE Boost::context)
# ThreadSanitizer ignores a library's calls by their return address, so these must end in tail calls.
set_source_files_properties(src/kernel/libc_calls.cpp PROPERTIES COMPILE_OPTIONS "-O2;-fno-sanitize=thread")
set_source_files_properties(src/journal/work_meter.cpp PROPERTIES COMPILE_OPTIONS ${grows_hash_tables})
add_library(weir::simulator ALIAS weir_simulator)

if(WEIR_HAS_ROCKSDB)
  weir_part(weir_simulator_rocksdb disk/rocksdb USES weir_simulator)
  target_link_libraries(weir_simulator_rocksdb PRIVATE weir_rocksdb)
endif()
