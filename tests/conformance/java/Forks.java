import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.IntSupplier;
import org.apache.kafka.streams.kstream.SlidingWindows;
import org.apache.kafka.streams.kstream.internals.Change;
import org.apache.kafka.streams.state.internals.TimeOrderedKeyValueBuffer;

/**
 * Notes where a node first meets a bug that no fix takes out: the rule, the node and the
 * step. It changes nothing.
 */
record Forks(List<Map<String, Object>> found, IntSupplier currentStep) {
  /** The list fills as the case runs. */
  static List<Map<String, Object>> watch(List<RunningNode> nodes, IntSupplier currentStep) {
    Forks forks = new Forks(new ArrayList<>(), currentStep);
    for (RunningNode node : nodes) {
      if (node.is(RunningNode.SLIDING)) forks.watchLateRecords(node);
      if (node.is(RunningNode.SLIDING, RunningNode.SESSIONS)) forks.watchNullAggregates(node);
      if (node.isSuppress() && !isFinal(node)) forks.watchFinalResultsBehind(node);
    }
    return forks.found;
  }

  /** Late here means that the record's left window has closed, but a later one can hold it. */
  private void watchLateRecords(RunningNode node) {
    SlidingWindows windows = node.ofSupplier("windows");
    long size = windows.timeDifferenceMs();
    node.beforeEachRecord(
        record -> {
          if (record.key() == null || record.value() == null) return;
          long firstOpenEnd = node.<Long>get("observedStreamTime") - windows.gracePeriodMs();
          long time = record.timestamp();
          if (Math.max(time, size) < firstOpenEnd && firstOpenEnd <= time + size) {
            note("late_sliding_record", node);
          }
        });
  }

  private void watchNullAggregates(RunningNode node) {
    Reflection.intercept(
        node.get("this$0"),
        "aggregator",
        "apply",
        (arguments, original) -> {
          Object aggregate = original.apply(arguments);
          if (aggregate == null) note("null_aggregate", node);
          return aggregate;
        });
  }

  private static boolean isFinal(RunningNode suppress) {
    return suppress.<Boolean>get("safeToDropTombstones");
  }

  private void watchFinalResultsBehind(RunningNode timeLimit) {
    var finals = timeLimit.tablesBelow().filter(each -> each.isSuppress() && isFinal(each)).toList();
    if (finals.isEmpty()) return;
    TimeOrderedKeyValueBuffer<Object, Object, ?> held = timeLimit.get("buffer");
    // A key stays in the buffer's index until its update has been sent.
    Set<Object> onTheirWay = new HashSet<>();
    timeLimit.aroundEachEviction(
        (leaving, send) -> {
          onTheirWay.add(leaving.key());
          send.run();
          onTheirWay.remove(leaving.key());
        });
    for (RunningNode node : finals) {
      node.aroundEachEviction(
          (leaving, send) -> {
            if (((Change<?>) leaving.value()).newValue != null
                && !onTheirWay.contains(leaving.key())
                && held.priorValueForBuffered(leaving.key()).isDefined()) {
              note("early_final_result", node);
            }
            send.run();
          });
    }
  }

  private void note(String rule, RunningNode node) {
    String name = node.node().name();
    if (found.stream().noneMatch(fork -> fork.containsValue(rule) && fork.containsValue(name))) {
      String window = node.is(RunningNode.SLIDING) ? "sliding" : "session";
      if (node.isSuppress()) window = "none";
      int step = currentStep.getAsInt();
      found.add(Map.of("rule", rule, "node", name, "window", window, "step", step));
    }
  }
}
