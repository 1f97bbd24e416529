import java.util.ArrayDeque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Queue;
import org.apache.kafka.common.header.Headers;
import org.apache.kafka.common.header.internals.RecordHeaders;
import org.apache.kafka.streams.processor.api.Record;
import org.apache.kafka.streams.state.KeyValueStore;
import org.apache.kafka.streams.state.internals.TimestampedKeyAndJoinSide;

/** The fix for a left or outer stream-stream join: a record that waits keeps its headers. */
final class UnmatchedHeaders {
  private final Map<Object, Queue<Headers>> waiting = new HashMap<>();
  private Headers inHand;

  static boolean fits(RunningNode node) {
    return node.is("KStreamKStreamJoinLeftSide") && StreamJoinFixes.keepsUnmatched(node);
  }

  static void fix(RunningNode left) {
    Object tracker = left.get("sharedTimeTracker");
    left.all().stream()
        .filter(node -> StreamJoinFixes.isSide(node) && node.get("sharedTimeTracker") == tracker)
        .forEach(new UnmatchedHeaders()::watch);
  }

  private void watch(RunningNode side) {
    side.beforeEachRecord(record -> inHand = new RecordHeaders(record.headers().toArray()));
    Object store = side.<Optional<?>>get("outerJoinStore").orElseThrow();
    for (String write : List.of("put", "putIfAbsent")) {
      store =
          Reflection.proxy(
              KeyValueStore.class,
              store,
              write,
              (arguments, original) -> {
                noteWrite(arguments[0], arguments[1]);
                return original.apply(arguments);
              });
    }
    Reflection.set(side.processor(), "outerJoinStore", Optional.of(store));
    RunningNode.changeForwarded(side.processor(), this::withOwnHeaders);
  }

  private void noteWrite(Object place, Object value) {
    if (value == null) {
      waiting.remove(place);
    } else {
      waiting.computeIfAbsent(place, absent -> new ArrayDeque<>()).add(inHand);
    }
  }

  private Record<?, ?> withOwnHeaders(Record<?, ?> result) {
    List<?> pair = (List<?>) result.value();
    if (result.key() == null || !pair.contains(null)) return result;
    Queue<Headers> headers =
        waiting.get(
            pair.get(0) == null
                ? TimestampedKeyAndJoinSide.makeRight(result.key(), result.timestamp())
                : TimestampedKeyAndJoinSide.makeLeft(result.key(), result.timestamp()));
    return headers == null || headers.isEmpty() ? result : result.withHeaders(headers.remove());
  }
}
