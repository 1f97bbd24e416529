weir_library(weir_simulator
  src/broker/assignors.cpp
  src/broker/broker.cpp
  src/broker/group.cpp
  src/broker/offset_store.cpp
  src/broker/partition.cpp
  src/broker/topics.cpp
  src/broker/transactions.cpp
  src/client/admin.cpp
  src/client/client.cpp
  src/client/consumer.cpp
  src/client/member.cpp
  src/client/producer.cpp
  src/client/subscriber.cpp
  src/cluster/cluster.cpp
  src/cluster/foreign_producer.cpp
  src/cluster/host.cpp
  src/cluster/inheritance.cpp
  src/cluster/journal.cpp
  src/cluster/life.cpp
  src/cluster/operations.cpp
  src/cluster/recorder.cpp
  src/cluster/releases.cpp
  
  src/cluster/services.cpp
  src/cluster/workload.cpp
  src/cluster/wrapped_serdes.cpp
  src/disk/failing_storage.cpp
  src/disk/memory_disk.cpp
  src/kernel/fiber.cpp
  src/kernel/scheduler.cpp
  src/loops/loop_cluster.cpp
  src/loops/loop_host.cpp
  src/loops/loop_process.cpp
  USES weir_core)
add_library(weir::simulator ALIAS weir_simulator)

if(WEIR_HAS_ROCKSDB)
  add_library(weir_simulator_rocksdb STATIC src/disk/rocks_disk.cpp)
  weir_compile_options(weir_simulator_rocksdb)
  weir_use_internals(weir_simulator_rocksdb weir_simulator)
  target_link_libraries(weir_simulator_rocksdb PRIVATE weir_rocksdb)
endif()
