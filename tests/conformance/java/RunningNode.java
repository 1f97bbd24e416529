import java.util.Arrays;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.apache.kafka.streams.kstream.internals.Change;
import org.apache.kafka.streams.processor.api.Record;
import org.apache.kafka.streams.processor.internals.ProcessorNode;

/** A node of the driver's task, and the processor that Kafka Streams made for it. */
record RunningNode(ProcessorNode<?, ?, ?, ?> node, Object processor, List<RunningNode> all) {
  /** Whether the processor is one of these classes, or an inner class of one. */
  boolean is(String... suppliers) {
    return processor != null
        && Arrays.asList(suppliers).contains(processor.getClass().getNestHost().getSimpleName());
  }

  <T> T get(String field) {
    return Reflection.get(processor, field);
  }

  <T> T ofSupplier(String field) {
    return Reflection.get(get("this$0"), field);
  }

  boolean sendsOldValues() {
    return ofSupplier("sendOldValues");
  }

  /** Whether this table's old values go further than into the changelogs of suppress buffers. */
  boolean oldValuesAreRead() {
    return sendsOldValues() && !children().allMatch(RunningNode::readsNoOldValues);
  }

  /** The nodes that this table's rows reach under the same key. */
  Stream<RunningNode> tablesBelow() {
    return children()
        .filter(child -> child.is("KTableFilter", "KTableMapValues") || child.isSuppress())
        .flatMap(child -> Stream.concat(Stream.of(child), child.tablesBelow()));
  }

  boolean isSuppress() {
    return is("KTableSuppressProcessorSupplier");
  }

  /** Whether another node reads this one's store. */
  boolean isLookedUp() {
    return all.stream()
        .filter(other -> other.node != node && other.processor != null)
        .anyMatch(other -> other.node.stateStores.containsAll(node.stateStores));
  }

  /** `action` gets the record, and the means to have it processed as usual. */
  void aroundEachRecord(BiConsumer<Record<?, ?>, Runnable> action) {
    Reflection.intercept(
        node,
        "processor",
        "process",
        (arguments, original) -> {
          action.accept((Record<?, ?>) arguments[0], () -> original.apply(arguments));
          return null;
        });
  }

  void beforeEachRecord(Consumer<Record<?, ?>> action) {
    aroundEachRecord(
        (record, process) -> {
          action.accept(record);
          process.run();
        });
  }

  /** `oldValue` gets the key and the change of each update that the node is about to send. */
  void replaceOldValues(BiFunction<Object, Change<?>, Object> oldValue) {
    Reflection.intercept(
        get("tupleForwarder"),
        "context",
        "forward",
        (arguments, original) -> {
          Record<?, ?> record = (Record<?, ?>) arguments[0];
          Change<?> change = (Change<?>) record.value();
          Object old = oldValue.apply(record.key(), change);
          arguments[0] = record.withValue(new Change<>(change.newValue, old, change.isLatest));
          return original.apply(arguments);
        });
  }

  private Stream<RunningNode> children() {
    return all.stream().filter(other -> node.children().contains(other.node));
  }

  private boolean readsNoOldValues() {
    if (isSuppress()) return !isLookedUp() && children().allMatch(RunningNode::readsNoOldValues);
    return node.name().startsWith("KTABLE-TOSTREAM");
  }
}
