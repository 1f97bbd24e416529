import org.apache.kafka.common.serialization.Serde;
import org.apache.kafka.streams.kstream.KStream;
import org.apache.kafka.streams.kstream.KTable;
import org.apache.kafka.streams.kstream.Materialized;
import org.apache.kafka.streams.processor.StateStore;

/** What a node gives its readers: a KStream, KTable or GlobalKTable, and its serdes. */
@SuppressWarnings("unchecked")
record Flow(Object records, Serde<Object> key, Serde<Object> value) {
  boolean isTable() {
    return records instanceof KTable;
  }

  KStream<Object, Object> stream() {
    return (KStream<Object, Object>) records;
  }

  KTable<Object, Object> table() {
    return (KTable<Object, Object>) records;
  }

  Flow with(Object next) {
    return new Flow(next, key, value);
  }

  Flow withNewValues(Object next) {
    return new Flow(next, key, Encodings.JSON);
  }

  /** A store for these keys and values, named if the node says so. */
  <S extends StateStore> Materialized<Object, Object, S> store(Fields node) {
    if (!node.has("store")) return Materialized.with(key, value);
    return Materialized.<Object, Object, S>as(node.text("store"))
        .withKeySerde(key)
        .withValueSerde(value);
  }
}
