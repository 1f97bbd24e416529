import java.lang.reflect.Field;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Consumer;
import org.apache.kafka.clients.consumer.MockConsumer;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.streams.TopologyTestDriver;
import org.apache.kafka.streams.processor.internals.InternalTopologyBuilder;

/** What TopologyTestDriver knows, but has no public way to tell. */
final class DriverInternals {
  private DriverInternals() {}

  /** Also those that were never written. */
  static Set<String> internalTopics(TopologyTestDriver driver) throws ReflectiveOperationException {
    var builder = (InternalTopologyBuilder) field(driver, "internalTopologyBuilder").get(driver);
    Set<String> names = new TreeSet<>();
    for (var topics : builder.subtopologyToTopicsInfo().values()) {
      names.addAll(topics.repartitionSourceTopics.keySet());
      names.addAll(topics.stateChangelogTopics.keySet());
    }
    return names;
  }

  /** Tells `listener` the topic of each record that the driver has processed. */
  static void watchReads(TopologyTestDriver driver, Consumer<String> listener)
      throws ReflectiveOperationException {
    Object task = field(driver, "task").get(driver);
    if (task == null) return;
    Map<?, ?> consumed = (Map<?, ?>) field(task, "consumedOffsets").get(task);
    Map<Object, Object> seen = new HashMap<>();
    // The driver commits after each record, and uses this consumer for nothing else.
    var committer =
        new MockConsumer<byte[], byte[]>("earliest") {
          @Override
          public synchronized void commitSync(Map<TopicPartition, OffsetAndMetadata> offsets) {
            consumed.forEach(
                (partition, offset) -> {
                  if (offset.equals(seen.put(partition, offset))) return;
                  listener.accept(((TopicPartition) partition).topic());
                });
          }
        };
    field(driver, "consumer").set(driver, committer);
  }

  private static Field field(Object owner, String name) throws NoSuchFieldException {
    Field field = owner.getClass().getDeclaredField(name);
    field.setAccessible(true);
    return field;
  }
}
