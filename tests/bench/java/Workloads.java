import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Properties;
import org.apache.kafka.common.serialization.Serde;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.streams.StreamsBuilder;
import org.apache.kafka.streams.Topology;
import org.apache.kafka.streams.kstream.Consumed;
import org.apache.kafka.streams.kstream.Grouped;
import org.apache.kafka.streams.kstream.KStream;
import org.apache.kafka.streams.kstream.KTable;
import org.apache.kafka.streams.kstream.Materialized;
import org.apache.kafka.streams.kstream.Produced;
import org.apache.kafka.streams.kstream.TimeWindows;
import org.apache.kafka.streams.kstream.WindowedSerdes;
import org.apache.kafka.streams.processor.StateStore;

/** The topologies of application/workloads.cpp, on Kafka Streams. */
final class Workloads {
  private static final Serde<String> TEXT = Serdes.String();
  private static final Serde<Long> NUMBER = Serdes.Long();
  private static final Duration WINDOW = Duration.ofMinutes(2);
  private static final Duration GRACE = Duration.ofSeconds(10);
  private static final int JOINED_BYTES = 20;

  private final StreamsBuilder builder = new StreamsBuilder();
  private final Properties job;
  private final KStream<String, String> input;
  private final String output;
  private final Countdown calls;

  private Workloads(Properties job) {
    this.job = job;
    input = builder.stream(job.getProperty("bench.input"), Consumed.with(TEXT, TEXT));
    output = job.getProperty("bench.output");
    calls = new Countdown(job);
  }

  static Topology build(Properties job) {
    Workloads workloads = new Workloads(job);
    String name = job.getProperty("bench.workload");
    switch (name) {
      case "stateless" -> workloads.stateless();
      case "word-count" -> workloads.wordCount();
      case "windowed" -> workloads.windowed();
      case "join" -> workloads.join();
      default -> throw new IllegalArgumentException("unknown workload " + name);
    }
    return workloads.builder.build();
  }

  private void stateless() {
    input
        .filter(
            (key, value) -> {
              calls.count();
              return value.charAt(0) > 'b';
            })
        .mapValues(value -> value.toUpperCase(Locale.ROOT))
        .to(output, Produced.with(TEXT, TEXT));
  }

  private void wordCount() {
    input
        .flatMapValues(this::words)
        .groupBy((key, word) -> word, Grouped.with("words", TEXT, TEXT))
        .aggregate(() -> 0L, (word, same, count) -> count + 1, numbers("counts"))
        .toStream()
        .to(output, Produced.with(TEXT, NUMBER));
  }

  private void windowed() {
    input
        .groupByKey()
        .windowedBy(TimeWindows.ofSizeAndGrace(WINDOW, GRACE))
        .aggregate(() -> 0L, (key, value, sum) -> add(sum, value.charAt(0)), numbers("sums"))
        .toStream()
        .to(
            output,
            Produced.with(
                WindowedSerdes.timeWindowedSerdeFrom(String.class, WINDOW.toMillis()), NUMBER));
  }

  private void join() {
    KTable<String, String> rows =
        builder.table(
            job.getProperty("bench.table"), Consumed.with(TEXT, TEXT), Materialized.as("rows"));
    input
        .join(
            rows,
            (value, row) -> {
              calls.count();
              return value.concat(row.substring(0, JOINED_BYTES));
            })
        .to(output, Produced.with(TEXT, TEXT));
  }

  private long add(long sum, long amount) {
    calls.count();
    return sum + amount;
  }

  private static <S extends StateStore> Materialized<String, Long, S> numbers(String store) {
    return Materialized.<String, Long, S>as(store).withKeySerde(TEXT).withValueSerde(NUMBER);
  }

  private List<String> words(String line) {
    calls.count();
    List<String> words = new ArrayList<>();
    for (int start = 0; start < line.length(); ) {
      int end = line.indexOf(' ', start);
      if (end < 0) end = line.length();
      words.add(line.substring(start, end));
      start = end + 1;
    }
    return words;
  }
}
