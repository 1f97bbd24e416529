import java.util.Arrays;
import org.apache.kafka.common.serialization.Serializer;
import org.apache.kafka.streams.kstream.internals.Change;
import org.apache.kafka.streams.kstream.internals.KTableValueGetter;
import org.apache.kafka.streams.kstream.internals.foreignkeyjoin.ForeignKeyExtractor;
import org.apache.kafka.streams.kstream.internals.foreignkeyjoin.SubscriptionResponseWrapper;
import org.apache.kafka.streams.processor.api.Record;
import org.apache.kafka.streams.processor.internals.InternalProcessorContext;
import org.apache.kafka.streams.state.ValueTimestampHeaders;
import org.apache.kafka.streams.state.internals.Murmur3;

/**
 * The fix for an inner foreign-key join: a stale reply that deletes the result still does so, and
 * the present left row subscribes again.
 */
record StaleDeletes(RunningNode resolver, RunningNode subscriber) {
  static boolean fits(RunningNode node) {
    return node.is("ResponseJoinProcessorSupplier") && !node.<Boolean>ofSupplier("leftJoin");
  }

  static void fix(RunningNode resolver) {
    String topic = resolver.get("valueHashSerdePseudoTopic");
    RunningNode subscriber =
        resolver.all().stream()
            .filter(node -> node.is("SubscriptionSendProcessorSupplier"))
            .filter(node -> topic.equals(node.get("valueSerdeTopic")))
            .findFirst()
            .orElseThrow();
    resolver.aroundEachRecord(new StaleDeletes(resolver, subscriber)::resolve);
  }

  private void resolve(Record<?, ?> record, Runnable asUsual) {
    var reply = (SubscriptionResponseWrapper<?>) record.value();
    KTableValueGetter<Object, Object> rows = resolver.get("valueGetter");
    Object row = ValueTimestampHeaders.getValueOrNull(rows.get(record.key()));
    if (reply.foreignValue() != null || Arrays.equals(reply.originalValueHash(), hashOf(row))) {
      asUsual.run();
      return;
    }
    InternalProcessorContext<Object, Object> context = resolver.get("context");
    context.forward(record.withValue(null));

    ForeignKeyExtractor<Object, Object, ?> on = subscriber.ofSupplier("foreignKeyExtractor");
    if (row == null || on.extract(record.key(), row) == null) return;
    Record<?, ?> again = record.withValue(new Change<>(row, null));
    subscriber.actOutOfTurn(context, () -> Reflection.call(subscriber.node(), "process", again));
  }

  private long[] hashOf(Object row) {
    Serializer<Object> values = resolver.get("runtimeValueSerializer");
    return row == null ? null : Murmur3.hash128(values.serialize("", row));
  }
}
