import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.header.Headers;
import org.apache.kafka.streams.kstream.ValueJoiner;
import org.apache.kafka.streams.kstream.internals.Change;
import org.apache.kafka.streams.kstream.internals.KTableValueGetter;
import org.apache.kafka.streams.processor.api.Record;
import org.apache.kafka.streams.processor.internals.InternalProcessorContext;
import org.apache.kafka.streams.state.ValueTimestampHeaders;
import org.apache.kafka.streams.state.internals.TimeOrderedKeyValueBuffer.Eviction;

/**
 * The fix for a table join that one stored table feeds on both sides. While an update of that
 * table is under way, the sides ignore its key. The join's row is looked up before and after.
 */
final class SharedTables {
  private record Row(Object value, long timestamp) {}

  private final RunningNode left;
  private final RunningNode right;
  // For the key of each update that is under way, the latest timestamp that has reached a side.
  private final Map<Object, Long> underWay = new HashMap<>();

  private SharedTables(RunningNode merger) {
    List<RunningNode> sides = merger.parents().toList();
    left = sides.get(0);
    right = sides.get(1);
  }

  static boolean fits(RunningNode node) {
    return node.is("KTableKTableJoinMerger") && !new SharedTables(node).tables().isEmpty();
  }

  static void fix(RunningNode merger) {
    SharedTables join = new SharedTables(merger);
    join.left.aroundEachRecord(join::receive);
    join.right.aroundEachRecord(join::receive);
    for (RunningNode table : join.tables()) {
      if (table.isSuppress()) {
        table.aroundEachEviction(join::release);
      } else {
        table.aroundEachRecord(
            (record, process) -> join.update(record.key(), record.headers(), process));
      }
    }
  }

  private List<RunningNode> tables() {
    return left.all().stream()
        .filter(node -> node.writesATable() && node.feeds(left) && node.feeds(right))
        .filter(node -> node.sharesAStoreWith(left) || node.sharesAStoreWith(right))
        .toList();
  }

  private void receive(Record<?, ?> record, Runnable asUsual) {
    if (underWay.containsKey(record.key()) && ((Change<?>) record.value()).isLatest) {
      underWay.merge(record.key(), record.timestamp(), Math::max);
    } else {
      asUsual.run();
    }
  }

  /** The change comes from the held record, and not from the one that released it. */
  private void release(Eviction<Object, ?> leaving, Runnable send) {
    InternalProcessorContext<?, ?> context = left.get("context");
    var releasing = context.recordContext();
    context.setRecordContext(leaving.recordContext());
    update(leaving.key(), leaving.recordContext().headers(), send);
    context.setRecordContext(releasing);
  }

  private void update(Object key, Headers headers, Runnable asUsual) {
    if (key == null || underWay.containsKey(key)) {
      asUsual.run();
      return;
    }
    Row before = joined(key);
    underWay.put(key, -1L);
    asUsual.run();
    long reached = underWay.remove(key);
    Row after = joined(key);
    if (reached < 0 || before.value == null && after.value == null) return;
    Change<?> change = new Change<>(after.value, left.sendsOldValues() ? before.value : null);
    Record<Object, Object> result =
        new Record<>(key, change, Math.max(reached, after.timestamp), headers);
    InternalProcessorContext<Object, Object> context = left.get("context");
    left.actOutOfTurn(context, () -> context.forward(result));
  }

  private Row joined(Object key) {
    // Each side looks the other one's rows up.
    Row a = lookUp(right, key);
    Row b = lookUp(left, key);
    boolean exists =
        a.value == null
            ? b.value != null && left.is("KTableKTableOuterJoin")
            : b.value != null || !left.is("KTableKTableInnerJoin");
    ValueJoiner<Object, Object, Object> joiner = left.ofSupplier("joiner");
    return new Row(
        exists ? joiner.apply(a.value, b.value) : null, Math.max(a.timestamp, b.timestamp));
  }

  private static Row lookUp(RunningNode side, Object key) {
    ValueTimestampHeaders<?> row = side.<KTableValueGetter<Object, ?>>get("valueGetter").get(key);
    return row == null ? new Row(null, -1) : new Row(row.value(), row.timestamp());
  }
}
