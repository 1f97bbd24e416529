import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.streams.KeyValue;
import org.apache.kafka.streams.StreamsBuilder;
import org.apache.kafka.streams.Topology;
import org.apache.kafka.streams.kstream.Consumed;
import org.apache.kafka.streams.kstream.KStream;
import org.apache.kafka.streams.kstream.Materialized;
import org.apache.kafka.streams.kstream.Produced;
import org.apache.kafka.streams.kstream.Repartitioned;
import org.apache.kafka.streams.kstream.Suppressed;
import org.apache.kafka.streams.kstream.ValueMapperWithKey;
import org.apache.kafka.streams.state.Stores;

/** Makes the DSL calls that a list of inline nodes stands for. */
final class InlineTopology {
  private static final Flow SOURCE = new Flow(null, Encodings.TEXT, Encodings.JSON);

  private final StreamsBuilder builder;
  private final Map<String, Flow> flowsById = new HashMap<>();

  private InlineTopology(StreamsBuilder builder) {
    this.builder = builder;
  }

  static Topology build(List<?> nodes, StreamsBuilder builder) {
    InlineTopology topology = new InlineTopology(builder);
    Flow last = null;
    for (Object each : nodes) {
      Fields node = Fields.of(each);
      last = topology.add(node, node.has("from") ? topology.flow(node, "from") : last);
      if (node.has("id")) topology.flowsById.put(node.text("id"), last);
    }
    return builder.build();
  }

  private Flow flow(Fields node, String field) {
    return flowsById.get(node.text(field));
  }

  private Flow add(Fields node, Flow input) {
    String topic = node.text("topic");
    Consumed<Object, Object> consumed = Consumed.with(SOURCE.key(), SOURCE.value());
    return switch (node.text("op")) {
      case "stream" -> SOURCE.with(builder.stream(topic, consumed));
      case "table" -> table(node, consumed);
      case "global_table" ->
          SOURCE.with(
              node.has("store")
                  ? builder.globalTable(topic, consumed, SOURCE.store(node))
                  : builder.globalTable(topic, consumed));
      case "filter" -> filter(node, input);
      case "map_values" -> mapValues(node, input);
      case "select_key" -> {
        Expression key = new Expression(node.get("key"));
        yield new Flow(input.stream().selectKey(key::newKey), Encodings.TEXT, input.value());
      }
      case "map" -> map(node, input);
      case "flat_map_values" -> flatMapValues(node, input);
      case "merge" -> merge(input, flow(node, "with"));
      case "repartition" ->
          input.with(input.stream().repartition(Repartitioned.with(input.key(), input.value())));
      case "to_table" -> input.with(input.stream().toTable(input.store(node)));
      case "to_stream" -> input.with(input.table().toStream());
      case "aggregate" -> new Aggregation(node).applyTo(input);
      case "suppress" -> input.with(input.table().suppress(suppression(node)));
      case "join" -> new Join(node, input, flow(node, "with")).apply();
      case "to" -> {
        input.stream().to(topic, Produced.with(input.key(), Encodings.JSON));
        yield null;
      }
      default -> throw new IllegalArgumentException("unknown op " + node.text("op"));
    };
  }

  private Flow table(Fields node, Consumed<Object, Object> consumed) {
    String topic = node.text("topic");
    if (!node.has("history")) {
      return SOURCE.with(builder.table(topic, consumed, SOURCE.store(node)));
    }
    // Kafka Streams has no versioned store without a name.
    String name = node.text("store", topic + "-versions");
    var store = Stores.persistentVersionedKeyValueStore(name, node.duration("history"));
    return SOURCE.with(builder.table(topic, consumed, Materialized.as(store)));
  }

  private static Flow merge(Flow first, Flow second) {
    KStream<Object, Object> merged = first.stream().merge(second.stream());
    return first.value() == second.value() ? first.with(merged) : first.withNewValues(merged);
  }

  private static Flow filter(Fields node, Flow input) {
    Expression where = new Expression(node.get("where"));
    if (!input.isTable()) return input.with(input.stream().filter(where::holds));
    if (!node.has("store")) return input.with(input.table().filter(where::holds));
    return input.with(input.table().filter(where::holds, input.store(node)));
  }

  private static Flow mapValues(Fields node, Flow input) {
    ValueMapperWithKey<Object, Object, Object> mapper = new Expression(node.get("value"))::evaluate;
    Flow output = input.withNewValues(null);
    if (!input.isTable()) return output.with(input.stream().mapValues(mapper));
    if (!node.has("store")) return output.with(input.table().mapValues(mapper));
    return output.with(input.table().mapValues(mapper, output.store(node)));
  }

  private static Flow map(Fields node, Flow input) {
    Expression key = new Expression(node.get("key"));
    Expression value = new Expression(node.get("value"));
    KStream<Object, Object> mapped =
        input.stream().map((k, v) -> KeyValue.pair(key.newKey(k, v), value.evaluate(k, v)));
    return new Flow(mapped, Encodings.TEXT, Encodings.JSON);
  }

  private static Flow flatMapValues(Fields node, Flow input) {
    Expression values = new Expression(node.get("values"));
    ValueMapperWithKey<Object, Object, List<?>> mapper =
        (key, value) -> {
          Object items = values.evaluate(key, value);
          return items == null ? List.of() : (List<?>) items;
        };
    return input.withNewValues(input.stream().flatMapValues(mapper));
  }

  @SuppressWarnings("unchecked")
  private static Suppressed<Object> suppression(Fields node) {
    if (node.has("store")) {
      throw new IllegalArgumentException("Kafka Streams cannot name a suppression's store alone");
    }
    Suppressed.StrictBufferConfig strict = Suppressed.BufferConfig.unbounded();
    if (node.has("max_records")) strict = strict.withMaxRecords(node.number("max_records"));
    if (node.text("until").equals("window_closes")) {
      return (Suppressed<Object>) (Suppressed<?>) Suppressed.untilWindowCloses(strict);
    }
    boolean emitsEarly = node.has("max_records") && !"shut_down".equals(node.text("when_full"));
    return Suppressed.untilTimeLimit(
        node.duration("wait"), emitsEarly ? strict.emitEarlyWhenFull() : strict);
  }
}
