# weir_kafka
