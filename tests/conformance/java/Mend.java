import static java.util.Locale.ROOT;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.apache.kafka.common.serialization.Serde;
import org.apache.kafka.common.utils.Bytes;
import org.apache.kafka.streams.kstream.EmitStrategy;
import org.apache.kafka.streams.kstream.SessionWindows;
import org.apache.kafka.streams.kstream.Windowed;
import org.apache.kafka.streams.kstream.internals.SessionWindow;
import org.apache.kafka.streams.processor.StateStore;
import org.apache.kafka.streams.processor.api.Record;
import org.apache.kafka.streams.state.AggregationWithHeaders;
import org.apache.kafka.streams.state.SessionStore;
import org.apache.kafka.streams.state.VersionedBytesStore;
import org.apache.kafka.streams.state.internals.KeyValueStoreWrapper;
import org.apache.kafka.streams.state.internals.TimeOrderedKeyValueBuffer.Eviction;
import org.apache.kafka.streams.state.internals.WrappedStateStore;

/**
 * Each takes one bug out of a running Kafka Streams, at the nodes that have it. A case is first run
 * with none. docs/conformance.md describes them.
 */
enum Mend {
  INITIAL_OLD_VALUE(Mend::sendsInitialValueToAReader, Mend::sendLastValueAsOld),
  SESSION_OLD_VALUE(Mend::sendsSessionsToAReader, Mend::sendReplacedSessionAsOld),
  STORED_JOIN_OLD_VALUE(Mend::isStoredTableJoin, Mend::sendLastValueAsOld),
  SUPPRESS_OPEN_WINDOW(Mend::suppressesInclusiveWindows, Mend::waitOneMillisecondMore),
  SUPPRESS_LOOK_UP(Mend::isSuppressThatIsLookedUp, Mend::forgetKeyBeforeSending),
  ON_CLOSE_EXPIRY(Mend::emitsOnClose, Mend::sendClosedWindowsFirst),
  OUTER_JOIN_SCAN(Mend::keepsUnmatchedRecords, Mend::scanAtEachRecord),
  GRACE_NULL_KEY(Mend::isLeftJoinWithGrace, Mend::holdNoNullKey),
  STALE_DELETE(StaleDeletes::fits, StaleDeletes::mend),
  LOST_TOMBSTONE(Mend::isVersionedSource, Mend::writeOverwritingTombstoneTwice);

  private static final String BY_KEY = "KStreamAggregate";
  private static final String ALIGNED = "KStreamWindowAggregate";
  private static final String SLIDING = "KStreamSlidingWindowAggregate";
  private static final String SESSIONS = "KStreamSessionWindowAggregate";

  private final Predicate<RunningNode> isAffected;
  private final Consumer<RunningNode> mend;

  Mend(Predicate<RunningNode> isAffected, Consumer<RunningNode> mend) {
    this.isAffected = isAffected;
    this.mend = mend;
  }

  /** Applies the named mends, and returns the names of all that fit some node. */
  static List<String> apply(List<?> names, List<RunningNode> nodes) {
    List<String> fitting = new ArrayList<>();
    for (Mend each : values()) {
      String name = each.name().toLowerCase(ROOT);
      List<RunningNode> affected = nodes.stream().filter(each.isAffected).toList();
      if (!affected.isEmpty()) fitting.add(name);
      if (names.contains(name)) affected.forEach(each.mend);
    }
    return fitting;
  }

  private static boolean sendsInitialValueToAReader(RunningNode node) {
    return node.is(BY_KEY, ALIGNED, SLIDING) && node.oldValuesAreRead();
  }

  private static boolean sendsSessionsToAReader(RunningNode node) {
    // A session that is sent only on closing has had no value before.
    return node.is(SESSIONS) && !emitsOnClose(node) && node.oldValuesAreRead();
  }

  private static boolean isStoredTableJoin(RunningNode node) {
    return node.is("KTableKTableJoinMerger") && node.get("store") != null && node.sendsOldValues();
  }

  private static void sendLastValueAsOld(RunningNode node) {
    Map<Object, Object> sent = new HashMap<>();
    node.replaceOldValues((key, change) -> sent.put(key, change.newValue));
  }

  private static void sendReplacedSessionAsOld(RunningNode node) {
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

  private static boolean suppressesInclusiveWindows(RunningNode node) {
    // Only a suppression that waits for windows to close drops tombstones.
    return node.isSuppress()
        && node.<Boolean>get("safeToDropTombstones")
        && node.all().stream()
            .filter(each -> each.is(SLIDING, SESSIONS))
            .flatMap(RunningNode::tablesBelow)
            .anyMatch(table -> table == node);
  }

  private static void waitOneMillisecondMore(RunningNode node) {
    long wait = node.get("suppressDurationMillis");
    Reflection.set(node.processor(), "suppressDurationMillis", wait + 1);
  }

  private static boolean isSuppressThatIsLookedUp(RunningNode node) {
    return node.isSuppress() && node.isLookedUp();
  }

  @SuppressWarnings("unchecked")
  private static void forgetKeyBeforeSending(RunningNode node) {
    Map<Bytes, ?> held = Reflection.get(node.get("buffer"), "index");
    Serde<Object> keys = Reflection.get(node.get("buffer"), "keySerde");
    Consumer<Eviction<?, ?>> forget =
        leaving -> held.remove(Bytes.wrap(keys.serializer().serialize("", leaving.key())));
    Reflection.intercept(
        node.processor(),
        "buffer",
        "evictWhile",
        (arguments, original) -> {
          arguments[1] = forget.andThen((Consumer<Eviction<?, ?>>) arguments[1]);
          return original.apply(arguments);
        });
  }

  private static boolean emitsOnClose(RunningNode node) {
    return node.is(ALIGNED, SLIDING, SESSIONS)
        && node.<EmitStrategy>ofSupplier("emitStrategy").type()
            == EmitStrategy.StrategyType.ON_WINDOW_CLOSE;
  }

  private static void sendClosedWindowsFirst(RunningNode node) {
    Object windows = node.ofSupplier("windows");
    long gap = windows instanceof SessionWindows sessions ? sessions.inactivityGap() : 0;
    long wait = gap + (Long) Reflection.call(windows, "gracePeriodMs");
    node.beforeEachRecord(
        record -> {
          // What the aggregation drops for a null does not move its time.
          if (record.key() == null || record.value() == null && node.is(SLIDING)) return;
          long time = Math.max(node.<Long>get("observedStreamTime"), record.timestamp());
          Reflection.call(node.processor(), "maybeForwardFinalResult", record, time - wait);
        });
  }

  private static boolean keepsUnmatchedRecords(RunningNode node) {
    return node.is("KStreamKStreamJoinLeftSide", "KStreamKStreamJoinRightSide")
        && node.<Optional<?>>get("outerJoinStore").isPresent();
  }

  private static void scanAtEachRecord(RunningNode node) {
    Object tracker = node.get("sharedTimeTracker");
    node.beforeEachRecord(record -> Reflection.set(tracker, "minTime", Long.MIN_VALUE));
  }

  private static boolean isLeftJoinWithGrace(RunningNode node) {
    return node.is("KStreamKTableJoinProcessor")
        && node.<Boolean>get("leftJoin")
        && node.<Boolean>get("useBuffer");
  }

  /** What the buffer refuses is joined at once. */
  private static void holdNoNullKey(RunningNode node) {
    Reflection.intercept(
        node.processor(),
        "buffer",
        "put",
        (arguments, original) ->
            ((Record<?, ?>) arguments[1]).key() == null ? false : original.apply(arguments));
  }

  private static boolean isVersionedSource(RunningNode node) {
    return node.is("KTableSource")
        && node.get("store") instanceof KeyValueStoreWrapper<?, ?> store
        && store.isVersionedStore();
  }

  /** The second write goes beneath the changelog, finds no value, and so leaves a version. */
  private static void writeOverwritingTombstoneTwice(RunningNode node) {
    KeyValueStoreWrapper<Object, Object> rows = node.get("store");
    VersionedBytesStore innermost = (VersionedBytesStore) unwrapped(rows.store());
    node.aroundEachRecord(
        (record, process) -> {
          var latest = record.key() == null ? null : rows.get(record.key());
          process.run();
          if (record.value() != null || latest == null) return;
          if (latest.timestamp() != record.timestamp()) return;
          Bytes key = Bytes.wrap(Encodings.TEXT.serializer().serialize("", record.key()));
          // The value is still there if the tombstone came too late.
          if (innermost.get(key) == null) innermost.put(key, null, record.timestamp());
        });
  }

  private static StateStore unwrapped(StateStore store) {
    return store instanceof WrappedStateStore<?, ?, ?> outer ? unwrapped(outer.wrapped()) : store;
  }
}
