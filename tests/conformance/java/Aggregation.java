import java.time.Duration;
import java.util.Locale;
import org.apache.kafka.common.serialization.Serde;
import org.apache.kafka.streams.KeyValue;
import org.apache.kafka.streams.kstream.EmitStrategy;
import org.apache.kafka.streams.kstream.Grouped;
import org.apache.kafka.streams.kstream.KGroupedStream;
import org.apache.kafka.streams.kstream.KGroupedTable;
import org.apache.kafka.streams.kstream.Materialized;
import org.apache.kafka.streams.kstream.SessionWindowedKStream;
import org.apache.kafka.streams.kstream.SessionWindows;
import org.apache.kafka.streams.kstream.SlidingWindows;
import org.apache.kafka.streams.kstream.TimeWindowedKStream;
import org.apache.kafka.streams.kstream.TimeWindows;
import org.apache.kafka.streams.kstream.WindowedSerdes;
import org.apache.kafka.streams.processor.StateStore;

/** An inline `aggregate` node. */
final class Aggregation {
  private final Fields node;
  private final Fields window;
  private final Fold fold;
  private final Expression of;
  private final Expression by;
  private final boolean isPlainCount;

  Aggregation(Fields node) {
    this.node = node;
    window = node.object("window");
    fold = Fold.valueOf(node.text("fn").toUpperCase(Locale.ROOT));
    of = new Expression(node.has("of") ? node.get("of") : "$value");
    by = new Expression(node.get("by"));
    // count(Materialized) spends an index on an unnamed store, so other counts use aggregate().
    isPlainCount = fold == Fold.COUNT && !node.has("store") && !window.has("retention");
  }

  Flow applyTo(Flow input) {
    Serde<Object> key = node.has("by") ? Encodings.TEXT : input.key();
    Flow output = new Flow(null, key, fold == Fold.COUNT ? Encodings.LONG : Encodings.JSON);
    if (input.isTable()) {
      // A table's groupBy makes new values too, so their serde is not inherited.
      return table(input.table().groupBy(this::regroup, Grouped.with(key, Encodings.JSON)), output);
    }
    Grouped<Object, Object> serdes = Grouped.with(key, input.value());
    KGroupedStream<Object, Object> grouped =
        node.has("by")
            ? input.stream().groupBy(by::newKey, serdes)
            : input.stream().groupByKey(serdes);
    if (node.has("window")) {
      return window.text("type").equals("session")
          ? sessions(grouped, output)
          : timeWindows(grouped, output);
    }
    return output.with(
        isPlainCount
            ? grouped.count()
            : grouped.aggregate(fold::initial, this::add, store(output)));
  }

  private Flow table(KGroupedTable<Object, Object> grouped, Flow output) {
    if (isPlainCount) return output.with(grouped.count());
    return output.with(grouped.aggregate(fold::initial, this::add, this::subtract, store(output)));
  }

  private Flow sessions(KGroupedStream<Object, Object> grouped, Flow output) {
    SessionWindows windows =
        SessionWindows.ofInactivityGapAndGrace(window.duration("gap"), window.duration("grace"));
    SessionWindowedKStream<Object, Object> windowed =
        grouped.windowedBy(windows).emitStrategy(emitStrategy());
    Object table =
        isPlainCount
            ? windowed.count()
            : windowed.aggregate(fold::initial, this::add, this::merge, store(output));
    return withKey(table, new WindowedSerdes.SessionWindowedSerde<>(output.key()), output);
  }

  private Flow timeWindows(KGroupedStream<Object, Object> grouped, Flow output) {
    Duration size = window.duration("size");
    Duration grace = window.duration("grace");
    Duration advance = window.has("advance") ? window.duration("advance") : size;
    TimeWindowedKStream<Object, Object> windowed =
        window.text("type").equals("sliding")
            ? grouped.windowedBy(SlidingWindows.ofTimeDifferenceAndGrace(size, grace))
            : grouped.windowedBy(TimeWindows.ofSizeAndGrace(size, grace).advanceBy(advance));
    windowed = windowed.emitStrategy(emitStrategy());
    Object table =
        isPlainCount
            ? windowed.count()
            : windowed.aggregate(fold::initial, this::add, store(output));
    Serde<?> key = new WindowedSerdes.TimeWindowedSerde<>(output.key(), size.toMillis());
    return withKey(table, key, output);
  }

  @SuppressWarnings("unchecked")
  private static Flow withKey(Object table, Serde<?> windowedKey, Flow output) {
    return new Flow(table, (Serde<Object>) windowedKey, output.value());
  }

  private EmitStrategy emitStrategy() {
    return "on_close".equals(node.text("emit"))
        ? EmitStrategy.onWindowClose()
        : EmitStrategy.onWindowUpdate();
  }

  private <S extends StateStore> Materialized<Object, Object, S> store(Flow output) {
    Materialized<Object, Object, S> store = output.store(node);
    return window.has("retention") ? store.withRetention(window.duration("retention")) : store;
  }

  private KeyValue<Object, Object> regroup(Object key, Object value) {
    return KeyValue.pair(by.newKey(key, value), value);
  }

  private Object add(Object key, Object value, Object soFar) {
    return fold.add(soFar, of.evaluate(key, value));
  }

  private Object subtract(Object key, Object value, Object soFar) {
    return fold.subtract(soFar, of.evaluate(key, value));
  }

  private Object merge(Object key, Object earlier, Object later) {
    return fold.mergeSessions(earlier, later);
  }
}
