import java.util.Map;
import org.apache.kafka.common.serialization.Serde;
import org.apache.kafka.common.utils.Bytes;
import org.apache.kafka.streams.kstream.internals.Change;
import org.apache.kafka.streams.processor.api.Record;
import org.apache.kafka.streams.processor.internals.StateManager;
import org.apache.kafka.streams.state.ValueTimestampHeaders;
import org.apache.kafka.streams.state.internals.TimeOrderedKeyValueBuffer;

/** The fixes for suppress. */
final class SuppressFixes {
  private SuppressFixes() {}

  static boolean holdsInclusiveWindows(RunningNode node) {
    // Only a suppression that waits for windows to close drops tombstones.
    return node.isSuppress()
        && node.<Boolean>get("safeToDropTombstones")
        && node.all().stream()
            .filter(each -> each.is(RunningNode.SLIDING, RunningNode.SESSIONS))
            .flatMap(RunningNode::tablesBelow)
            .anyMatch(table -> table == node);
  }

  static void waitOneMillisecondMore(RunningNode node) {
    long wait = node.get("suppressDurationMillis");
    Reflection.set(node.processor(), "suppressDurationMillis", wait + 1);
  }

  static boolean sendsToAReader(RunningNode node) {
    return node.isSuppress() && !node.children().allMatch(RunningNode::isToStream);
  }

  static void sendPriorValueAsOld(RunningNode node) {
    TimeOrderedKeyValueBuffer<Object, Object, ?> buffer = node.get("buffer");
    node.aroundEachEviction(
        (leaving, send) -> {
          var prior = buffer.priorValueForBuffered(leaving.key()).getNullableValue();
          Object value = ((Change<?>) leaving.value()).newValue;
          Object old = ValueTimestampHeaders.getValueOrNull(prior);
          Reflection.set(leaving, "value", new Change<>(value, old));
          send.run();
        });
  }

  static boolean isLookedUp(RunningNode node) {
    return node.isSuppress() && node.isLookedUp();
  }

  static void forgetKeyBeforeSending(RunningNode node) {
    // The processor's own field may be diverted by now.
    StateManager stores = Reflection.get(node.get("internalProcessorContext"), "stateManager");
    Object buffer = stores.store(node.get("storeName"));
    Map<Bytes, ?> held = Reflection.get(buffer, "index");
    Serde<Object> keys = Reflection.get(buffer, "keySerde");
    // Here, and not as the update leaves the buffer, so that other fixes still find the key.
    Reflection.intercept(
        node.processor(),
        "internalProcessorContext",
        "forward",
        (arguments, original) -> {
          Object key = ((Record<?, ?>) arguments[0]).key();
          held.remove(Bytes.wrap(keys.serializer().serialize("", key)));
          return original.apply(arguments);
        });
  }
}
