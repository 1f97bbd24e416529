import java.util.Properties;
import java.util.function.LongSupplier;
import org.apache.kafka.common.serialization.Serde;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.streams.StreamsBuilder;
import org.apache.kafka.streams.TestInputTopic;
import org.apache.kafka.streams.TestOutputTopic;
import org.apache.kafka.streams.TopologyTestDriver;
import org.apache.kafka.streams.kstream.Consumed;
import org.apache.kafka.streams.kstream.Materialized;
import org.apache.kafka.streams.kstream.Produced;
import org.apache.kafka.streams.state.Stores;

/** The driver cases of simulator/main.cpp, with its arguments and output, on Kafka Streams. */
public final class DriverBench {
  private static final Serde<String> TEXT = Serdes.String();
  private static final Serde<Long> NUMBER = Serdes.Long();

  private DriverBench() {}

  public static void main(String[] arguments) {
    double seconds = Double.parseDouble(arguments[0]);
    int runs = Integer.parseInt(arguments[1]);
    boolean inMemory = arguments[2].equals("in-memory");
    int records = Integer.parseInt(arguments[3]);
    int keys = Integer.parseInt(arguments[4]);
    for (int run = 0; run < runs; run++) repeat(seconds, () -> test(inMemory, records, keys));
  }

  private static void repeat(double seconds, LongSupplier test) {
    long start = System.nanoTime();
    long sum = 0;
    long times = 0;
    double elapsed;
    do {
      sum += test.getAsLong();
      times++;
      elapsed = (System.nanoTime() - start) / 1e9;
    } while (elapsed < seconds);
    System.out.println(elapsed + " " + times + " " + sum);
  }

  // Not all releases deprecate the driver's constructors.
  @SuppressWarnings({"deprecation", "removal"})
  private static long test(boolean inMemory, int records, int keys) {
    StreamsBuilder builder = new StreamsBuilder();
    builder.stream("in", Consumed.with(TEXT, TEXT))
        .groupByKey()
        .count(
            inMemory
                ? Materialized.as(Stores.inMemoryKeyValueStore("counts"))
                : Materialized.as("counts"))
        .toStream()
        .to("out", Produced.with(TEXT, NUMBER));
    Properties config = new Properties();
    config.put("application.id", "bench");
    config.put("state.dir", System.getProperty("bench.state"));
    // The driver flushes after each record, so a cache would only cost it time.
    config.put("statestore.cache.max.bytes", 0);

    try (TopologyTestDriver driver = new TopologyTestDriver(builder.build(), config)) {
      TestInputTopic<String, String> in =
          driver.createInputTopic("in", TEXT.serializer(), TEXT.serializer());
      TestOutputTopic<String, Long> out =
          driver.createOutputTopic("out", TEXT.deserializer(), NUMBER.deserializer());
      for (int record = 0; record < records; record++) {
        in.pipeInput("key-" + record % keys, "value", (long) record);
      }
      long sum = 0;
      for (long count : out.readValuesToList()) sum += count;
      return sum;
    }
  }
}
