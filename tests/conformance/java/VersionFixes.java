import java.util.Optional;
import org.apache.kafka.common.metrics.Sensor;
import org.apache.kafka.common.utils.Bytes;
import org.apache.kafka.streams.kstream.internals.Change;
import org.apache.kafka.streams.processor.api.Record;
import org.apache.kafka.streams.state.VersionedBytesStore;
import org.apache.kafka.streams.state.internals.KeyValueStoreWrapper;
import org.apache.kafka.streams.state.internals.TimeOrderedKeyValueBuffer;

/** The fixes for versioned tables, and for what reads them. */
final class VersionFixes {
  private VersionFixes() {}

  /** The second write goes beneath the changelog, finds no value, and so leaves a version. */
  static void writeOverwritingTombstoneTwice(RunningNode table) {
    KeyValueStoreWrapper<Object, Object> rows = table.get("store");
    VersionedBytesStore unlogged = unlogged(table);
    table.aroundEachRecord(
        (record, process) -> {
          var latest = record.key() == null ? null : rows.get(record.key());
          process.run();
          if (record.value() != null || latest == null) return;
          if (latest.timestamp() != record.timestamp()) return;
          Bytes key = Bytes.wrap(Encodings.TEXT.serializer().serialize("", record.key()));
          // The value is still there if the tombstone came too late.
          if (unlogged.get(key) == null) unlogged.put(key, null, record.timestamp());
        });
  }

  static boolean storesVersionsPlainly(RunningNode node) {
    return node.is("KTableFilter", "KTableMapValues")
        && node.get("store") != null
        && versionedTableAbove(node).isPresent();
  }

  static void dropOutdatedVersions(RunningNode node) {
    Sensor dropped = versionedTableAbove(node).orElseThrow().get("droppedRecordsSensor");
    node.aroundEachRecord(
        (record, process) -> {
          if (((Change<?>) record.value()).isLatest) {
            process.run();
          } else {
            dropped.record();
          }
        });
  }

  static boolean isJoinWithGrace(RunningNode node) {
    return node.is("KStreamKTableJoinProcessor") && node.<Boolean>get("useBuffer");
  }

  static void releaseBeforeHistoryEnds(RunningNode join) {
    RunningNode table =
        join.all().stream()
            .filter(node -> node.isVersionedSource() && node.sharesAStoreWith(join))
            .findFirst()
            .orElseThrow();
    long history = Reflection.get(Reflection.get(unlogged(table), "inner"), "historyRetention");
    TimeOrderedKeyValueBuffer<?, ?, ?> buffer = join.get("buffer");
    long grace = Reflection.get(buffer, "gracePeriod");
    table.beforeEachRecord(
        write -> {
          long limit = write.timestamp() - history - 1;
          if (write.key() == null || limit < 0) return;
          // The buffer lets go of all that is a grace period behind its own time.
          long time = (Long) Reflection.call(buffer, "observedStreamTime");
          Reflection.set(buffer, "gracePeriod", time - limit);
          join.actOutOfTurn(
              join.get("internalProcessorContext"),
              () ->
                  buffer.evictWhile(
                      () -> true, held -> Reflection.call(join.processor(), "emit", held)));
          Reflection.set(buffer, "gracePeriod", grace);
          // After an early release its hint at the oldest record could fall below 0, and hide all.
          Reflection.set(buffer, "minValid", false);
        });
  }

  static boolean isLeftJoinWithGrace(RunningNode node) {
    return isJoinWithGrace(node) && node.<Boolean>get("leftJoin");
  }

  /** What the buffer refuses is joined at once. */
  static void holdNoNullKey(RunningNode node) {
    Reflection.intercept(
        node.processor(),
        "buffer",
        "put",
        (arguments, original) ->
            ((Record<?, ?>) arguments[1]).key() == null ? false : original.apply(arguments));
  }

  private static Optional<RunningNode> versionedTableAbove(RunningNode node) {
    return node.all().stream()
        .filter(RunningNode::isVersionedSource)
        .filter(table -> table.tablesBelow().anyMatch(below -> below == node))
        .findFirst();
  }

  private static VersionedBytesStore unlogged(RunningNode table) {
    return Reflection.storeLayers(table.<KeyValueStoreWrapper<?, ?>>get("store").store())
        .filter(VersionedBytesStore.class::isInstance)
        .map(VersionedBytesStore.class::cast)
        .reduce((outer, inner) -> inner)
        .orElseThrow();
  }
}
