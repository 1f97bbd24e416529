import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import java.util.Properties;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.streams.KafkaStreams;
import org.apache.kafka.streams.StreamsBuilder;
import org.apache.kafka.streams.Topology;
import org.apache.kafka.streams.errors.StreamsUncaughtExceptionHandler.StreamThreadExceptionResponse;
import org.apache.kafka.streams.processor.internals.DefaultKafkaClientSupplier;

/**
 * Runs an inline topology on a broker. Its arguments are a scenario file and NAME=VALUE settings.
 * Any standard input makes it stop reading its repartition topics, and the input's end closes it.
 */
public final class StreamsApplication {
  private static volatile boolean fallsBehind;

  private StreamsApplication() {}

  public static void main(String[] arguments) throws IOException {
    Fields scenario = Fields.of(Json.parse(Files.readString(Path.of(arguments[0]))));
    Topology topology = InlineTopology.build(scenario.list("topology"), new StreamsBuilder());
    Properties config = new Properties();
    config.put("default.value.serde", Encodings.DefaultValueSerde.class);
    for (int i = 1; i < arguments.length; i++) {
      String[] setting = arguments[i].split("=", 2);
      config.put(setting[0], setting[1]);
    }

    try (KafkaStreams streams = new KafkaStreams(topology, config, new Clients())) {
      streams.setStateListener((state, before) -> System.out.println("state " + state));
      streams.setUncaughtExceptionHandler(
          error -> {
            error.printStackTrace();
            Runtime.getRuntime().halt(1);
            return StreamThreadExceptionResponse.SHUTDOWN_CLIENT;
          });
      streams.start();
      while (System.in.read() >= 0) fallsBehind = true;
    }
  }

  private static final class Clients extends DefaultKafkaClientSupplier {
    @Override
    public Consumer<byte[], byte[]> getConsumer(Map<String, Object> config) {
      return new LaggingConsumer(config);
    }
  }

  private static final class LaggingConsumer extends KafkaConsumer<byte[], byte[]> {
    private boolean announced;

    LaggingConsumer(Map<String, Object> config) {
      super(config, new ByteArrayDeserializer(), new ByteArrayDeserializer());
    }

    // Before every poll, because Kafka Streams resumes partitions as it sees fit.
    @Override
    public ConsumerRecords<byte[], byte[]> poll(Duration timeout) {
      if (fallsBehind) {
        pause(assignment().stream().filter(each -> each.topic().endsWith("-repartition")).toList());
        if (!announced) System.out.println("falling behind");
        announced = true;
      }
      return super.poll(timeout);
    }
  }
}
