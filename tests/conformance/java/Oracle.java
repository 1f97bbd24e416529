import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.Set;
import org.apache.kafka.common.header.Header;
import org.apache.kafka.common.header.internals.RecordHeaders;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.streams.StreamsBuilder;
import org.apache.kafka.streams.StreamsConfig;
import org.apache.kafka.streams.Topology;
import org.apache.kafka.streams.TopologyConfig;
import org.apache.kafka.streams.TopologyTestDriver;
import org.apache.kafka.streams.test.TestRecord;

/**
 * Runs cases on Kafka Streams. It reads a scenario from each line of standard input, and answers
 * with a line in the form that docs/conformance.md gives. Its argument is a folder for state.
 */
public final class Oracle {
  private final Map<String, Object> outcome = new HashMap<>();
  private final List<List<String>> feedback = new ArrayList<>();
  private final Map<String, List<Object>> topics = new HashMap<>();

  public static void main(String[] arguments) throws IOException {
    BufferedReader in = new BufferedReader(new InputStreamReader(System.in, UTF_8));
    PrintStream out = new PrintStream(System.out, true, UTF_8);
    for (String line = in.readLine(); line != null; line = in.readLine()) {
      out.println(Json.compact(new Oracle().run(Fields.of(Json.parse(line)), arguments[0])));
    }
  }

  private Map<String, Object> run(Fields scenario, String stateFolder) {
    outcome.put("feedback", feedback);
    Properties config = config(stateFolder);
    try {
      StreamsBuilder builder = new StreamsBuilder(new TopologyConfig(new StreamsConfig(config)));
      Topology topology = InlineTopology.build(scenario.list("topology"), builder);
      outcome.put("describe", topology.describe().toString());
      try (TopologyTestDriver driver = new TopologyTestDriver(topology, config, Instant.EPOCH)) {
        drive(driver, scenario);
      }
    } catch (RuntimeException error) {
      Throwable cause = error;
      while (cause.getCause() != null) cause = cause.getCause();
      outcome.put("error", cause.toString());
      outcome.put("stopped_at", feedback.isEmpty() ? null : currentStep());
    }
    return outcome;
  }

  private int currentStep() {
    return feedback.size() - 1;
  }

  private static Properties config(String stateFolder) {
    Properties config = new Properties();
    config.put("application.id", "app");
    // Required, but the driver's clients are mocks.
    config.put("bootstrap.servers", "127.0.0.1:9");
    config.put("state.dir", stateFolder);
    config.put("statestore.cache.max.bytes", 0);
    config.put("default.value.serde", Encodings.DefaultValueSerde.class);
    config.put("dsl.store.suppliers.class", QuickStores.class);
    return config;
  }

  private void drive(TopologyTestDriver driver, Fields scenario) {
    Set<String> internalTopics = DriverInternals.internalTopics(driver);
    outcome.put("internal_topics", internalTopics);
    List<RunningNode> nodes = DriverInternals.nodes(driver);
    outcome.put("forks", Forks.watch(nodes, this::currentStep));
    outcome.put("fixes", Fix.apply(scenario.list("fixes"), nodes));
    outcome.put("dropped", 0);
    outcome.put("topics", topics);
    DriverInternals.watchReads(
        driver,
        topic -> {
          if (internalTopics.contains(topic)) feedback.get(currentStep()).add(topic);
        });
    for (Object step : scenario.list("steps")) {
      feedback.add(new ArrayList<>());
      pipe(driver, Fields.of(step).object("produce"));
      collectWrites(driver);
      outcome.put("dropped", dropped(driver));
    }
  }

  private static void pipe(TopologyTestDriver driver, Fields record) {
    RecordHeaders headers = new RecordHeaders();
    for (Object header : record.list("headers")) {
      List<?> pair = (List<?>) header;
      headers.add((String) pair.get(0), Encodings.TEXT.serializer().serialize("", pair.get(1)));
    }
    driver
        .createInputTopic(
            record.text("topic"), Encodings.TEXT.serializer(), Encodings.JSON.serializer())
        .pipeInput(
            new TestRecord<>(record.get("key"), record.get("value"), headers, record.number("ts")));
  }

  private static long dropped(TopologyTestDriver driver) {
    return driver.metrics().values().stream()
        .filter(metric -> metric.metricName().name().equals("dropped-records-total"))
        .mapToLong(metric -> ((Double) metric.metricValue()).longValue())
        .sum();
  }

  private void collectWrites(TopologyTestDriver driver) {
    ByteArrayDeserializer bytes = new ByteArrayDeserializer();
    for (String topic : driver.producedTopicNames()) {
      for (var record : driver.createOutputTopic(topic, bytes, bytes).readRecordsToList()) {
        topics.computeIfAbsent(topic, name -> new ArrayList<>()).add(recordJson(record));
      }
    }
  }

  // Jackson writes byte arrays as Base64.
  private Map<String, Object> recordJson(TestRecord<byte[], byte[]> record) {
    List<Object> headers = new ArrayList<>();
    for (Header header : record.headers()) headers.add(Arrays.asList(header.key(), header.value()));
    Map<String, Object> json = new HashMap<>();
    json.put("step", currentStep());
    json.put("key", record.key());
    json.put("value", record.value());
    json.put("ts", record.timestamp());
    json.put("headers", headers);
    return json;
  }
}
