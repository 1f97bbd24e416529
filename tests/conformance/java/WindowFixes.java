import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.header.Headers;
import org.apache.kafka.common.header.internals.RecordHeaders;
import org.apache.kafka.streams.kstream.SessionWindows;
import org.apache.kafka.streams.kstream.SlidingWindows;
import org.apache.kafka.streams.kstream.Windowed;
import org.apache.kafka.streams.kstream.internals.SessionWindow;
import org.apache.kafka.streams.processor.internals.InternalProcessorContext;
import org.apache.kafka.streams.state.AggregationWithHeaders;
import org.apache.kafka.streams.state.SessionStore;

/** The fixes for a stream's aggregations, and for the stores of windows. */
final class WindowFixes {
  private WindowFixes() {}

  static boolean sendsInitialValueToAReader(RunningNode node) {
    return node.is(RunningNode.BY_KEY, RunningNode.ALIGNED, RunningNode.SLIDING)
        && node.oldValuesAreRead();
  }

  static void sendLastValueAsOld(RunningNode node) {
    Map<Object, Object> sent = new HashMap<>();
    node.replaceOldValues((key, change) -> sent.put(key, change.newValue));
  }

  static boolean sendsSessionsToAReader(RunningNode node) {
    // A session that is sent only on closing has had no value before.
    return node.is(RunningNode.SESSIONS) && !node.emitsOnClose() && node.oldValuesAreRead();
  }

  static void sendReplacedSessionAsOld(RunningNode node) {
    SessionStore<Object, AggregationWithHeaders<?>> store = node.get("store");
    Map<Object, Object> replaced = new HashMap<>();
    node.beforeEachRecord(
        record -> {
          replaced.clear();
          if (record.key() == null) return;
          SessionWindow instant = new SessionWindow(record.timestamp(), record.timestamp());
          var row = store.fetchSession(record.key(), instant.start(), instant.end());
          if (row != null) replaced.put(new Windowed<>(record.key(), instant), row.aggregation());
        });
    node.replaceOldValues((key, change) -> replaced.getOrDefault(key, change.oldValue));
  }

  static boolean storesInclusiveWindows(RunningNode node) {
    // The store for sliding windows that are sent on close has that millisecond already.
    return node.is(RunningNode.SESSIONS)
        || node.is(RunningNode.SLIDING) && !node.emitsOnClose()
        || StreamJoinFixes.isSide(node);
  }

  static void keepOneMillisecondMore(RunningNode node) {
    if (StreamJoinFixes.isSide(node)) {
      keepAtLeast(node.get("otherWindowStore"), StreamJoinFixes.leastRetention(node) + 1);
    } else if (node.ofSupplier("windows") instanceof SlidingWindows windows) {
      long least = 2 * windows.timeDifferenceMs() + windows.gracePeriodMs();
      keepAtLeast(node.get("windowStore"), least + 1);
    } else {
      keepAtLeast(node.get("store"), waitAfterEnd(node) + 1);
    }
  }

  /** Makes lookups in `store` reach this far back. Returns its innermost layer. */
  static Object keepAtLeast(Object store, long retention) {
    Object rows = Reflection.storeLayers(store).reduce((outer, inner) -> inner).orElseThrow();
    long present = Reflection.get(rows, "retentionPeriod");
    Reflection.set(rows, "retentionPeriod", Math.max(present, retention));
    return rows;
  }

  static void sendClosedWindowsFirst(RunningNode node) {
    long wait = waitAfterEnd(node);
    node.beforeEachRecord(
        record -> {
          // What the aggregation drops for a null does not move its time.
          if (record.key() == null) return;
          if (record.value() == null && node.is(RunningNode.SLIDING)) return;
          long time = Math.max(node.<Long>get("observedStreamTime"), record.timestamp());
          Reflection.call(node.processor(), "maybeForwardFinalResult", record, time - wait);
        });
  }

  /** The headers of a window's last write are logged and sent with it. A session has none. */
  static void keepHeadersOfWindows(RunningNode node) {
    Map<Object, Headers> written = new HashMap<>();
    RunningNode.changeForwarded(
        node.get("tupleForwarder"),
        record -> {
          Windowed<?> key = (Windowed<?>) record.key();
          return record.withHeaders(written.get(List.of(key.key(), key.window().start())));
        });
    if (node.is(RunningNode.SESSIONS)) return;

    InternalProcessorContext<?, ?> context = node.get("internalProcessorContext");
    Object changelog =
        Reflection.storeLayers(node.get("windowStore"))
            .filter(layer -> layer.getClass().getSimpleName().startsWith("ChangeLogging"))
            .findFirst()
            .orElseThrow();
    Headers[] inHand = new Headers[1];
    Reflection.intercept(
        node.processor(),
        "windowStore",
        "put",
        (arguments, original) -> {
          inHand[0] = new RecordHeaders(context.headers().toArray());
          written.put(List.of(arguments[0], arguments[2]), inHand[0]);
          return original.apply(arguments);
        });
    Reflection.intercept(
        changelog,
        "internalContext",
        "logChange",
        (arguments, original) -> {
          arguments[4] = inHand[0];
          return original.apply(arguments);
        });
  }

  private static long waitAfterEnd(RunningNode node) {
    Object windows = node.ofSupplier("windows");
    long gap = windows instanceof SessionWindows sessions ? sessions.inactivityGap() : 0;
    return gap + (Long) Reflection.call(windows, "gracePeriodMs");
  }
}
