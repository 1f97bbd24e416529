# weir_rocksdb
