import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.apache.kafka.streams.kstream.EmitStrategy;
import org.apache.kafka.streams.kstream.internals.Change;
import org.apache.kafka.streams.processor.api.Record;
import org.apache.kafka.streams.processor.internals.InternalProcessorContext;
import org.apache.kafka.streams.processor.internals.ProcessorNode;
import org.apache.kafka.streams.state.internals.KeyValueStoreWrapper;
import org.apache.kafka.streams.state.internals.TimeOrderedKeyValueBuffer.Eviction;

/** A node of the driver's task, and the processor that Kafka Streams made for it. */
record RunningNode(ProcessorNode<?, ?, ?, ?> node, Object processor, List<RunningNode> all) {
  static final String BY_KEY = "KStreamAggregate";
  static final String ALIGNED = "KStreamWindowAggregate";
  static final String SLIDING = "KStreamSlidingWindowAggregate";
  static final String SESSIONS = "KStreamSessionWindowAggregate";

  /** Whether the processor is one of these classes, or an inner class of one. */
  boolean is(String... suppliers) {
    return processor != null
        && Arrays.asList(suppliers).contains(processor.getClass().getNestHost().getSimpleName());
  }

  boolean emitsOnClose() {
    return is(ALIGNED, SLIDING, SESSIONS)
        && this.<EmitStrategy>ofSupplier("emitStrategy").type()
            == EmitStrategy.StrategyType.ON_WINDOW_CLOSE;
  }

  boolean isVersionedSource() {
    return is("KTableSource")
        && get("store") instanceof KeyValueStoreWrapper<?, ?> store
        && store.isVersionedStore();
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

  boolean isToStream() {
    return node.name().startsWith("KTABLE-TOSTREAM");
  }

  /** Whether a store of this node would have its own rows, under keys that have no window. */
  boolean writesATable() {
    return is("KTableSource", "KTableFilter", "KTableMapValues", "KTableKTableJoinMerger")
        || is(BY_KEY, "KTableAggregate")
        || isSuppress();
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

  /** `action` gets each update that leaves this node's buffer, and the means to have it sent. */
  @SuppressWarnings("unchecked")
  void aroundEachEviction(BiConsumer<Eviction<Object, ?>, Runnable> action) {
    Reflection.intercept(
        processor,
        "buffer",
        "evictWhile",
        (arguments, original) -> {
          var send = (Consumer<Eviction<Object, ?>>) arguments[1];
          Consumer<Eviction<Object, ?>> around =
              leaving -> action.accept(leaving, () -> send.accept(leaving));
          return original.apply(new Object[] {arguments[0], around});
        });
  }

  /** Runs `action` as this node, while another one is processing a record. */
  void actOutOfTurn(InternalProcessorContext<?, ?> context, Runnable action) {
    ProcessorNode<?, ?, ?, ?> current = context.currentNode();
    context.setCurrentNode(node);
    action.run();
    context.setCurrentNode(current);
  }

  /** `change` gets each record that `sender` is about to forward, and gives what goes instead. */
  static void changeForwarded(Object sender, UnaryOperator<Record<?, ?>> change) {
    Reflection.intercept(
        sender,
        "context",
        "forward",
        (arguments, original) -> {
          arguments[0] = change.apply((Record<?, ?>) arguments[0]);
          return original.apply(arguments);
        });
  }

  /** `oldValue` gets the key and the change of each update that the node is about to send. */
  void replaceOldValues(BiFunction<Object, Change<?>, Object> oldValue) {
    changeForwarded(
        get("tupleForwarder"),
        record -> {
          Change<?> change = (Change<?>) record.value();
          Object old = oldValue.apply(record.key(), change);
          return record.withValue(new Change<>(change.newValue, old, change.isLatest));
        });
  }

  Stream<RunningNode> parents() {
    return all.stream().filter(other -> other.node.children().contains(node));
  }

  /** Whether records get from here to `other` without crossing a topic. */
  boolean feeds(RunningNode other) {
    return children().anyMatch(child -> child == other || child.feeds(other));
  }

  boolean sharesAStoreWith(RunningNode other) {
    return !Collections.disjoint(node.stateStores, other.node.stateStores);
  }

  Stream<RunningNode> children() {
    return all.stream().filter(other -> node.children().contains(other.node));
  }

  private boolean readsNoOldValues() {
    if (isSuppress()) return !isLookedUp() && children().allMatch(RunningNode::readsNoOldValues);
    return isToStream();
  }
}
