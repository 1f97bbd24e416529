import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Consumer;
import org.apache.kafka.clients.consumer.MockConsumer;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.streams.TopologyTestDriver;
import org.apache.kafka.streams.processor.internals.InternalTopologyBuilder;
import org.apache.kafka.streams.processor.internals.ProcessorTopology;

/** What TopologyTestDriver knows, but has no public way to tell. */
final class DriverInternals {
  private DriverInternals() {}

  /** Also those that were never written. */
  static Set<String> internalTopics(TopologyTestDriver driver) {
    InternalTopologyBuilder builder = Reflection.get(driver, "internalTopologyBuilder");
    Set<String> names = new TreeSet<>();
    for (var topics : builder.subtopologyToTopicsInfo().values()) {
      names.addAll(topics.repartitionSourceTopics.keySet());
      names.addAll(topics.stateChangelogTopics.keySet());
    }
    return names;
  }

  /** Tells `listener` the topic of each record that the driver has processed. */
  static void watchReads(TopologyTestDriver driver, Consumer<String> listener) {
    Object task = Reflection.get(driver, "task");
    if (task == null) return;
    Map<?, ?> consumed = Reflection.get(task, "consumedOffsets");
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
    Reflection.set(driver, "consumer", committer);
  }

  static List<RunningNode> nodes(TopologyTestDriver driver) {
    List<RunningNode> nodes = new ArrayList<>();
    for (var node : Reflection.<ProcessorTopology>get(driver, "processorTopology").processors()) {
      nodes.add(new RunningNode(node, Reflection.get(node, "processor"), nodes));
    }
    return nodes;
  }
}
