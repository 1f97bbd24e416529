import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.IntSupplier;
import org.apache.kafka.streams.kstream.SlidingWindows;

/**
 * Notes where an aggregation first meets a bug that no mend takes out: the rule, the node and the
 * step. It changes nothing.
 */
record Forks(List<Map<String, Object>> found, IntSupplier currentStep) {
  /** The list fills as the case runs. */
  static List<Map<String, Object>> watch(List<RunningNode> nodes, IntSupplier currentStep) {
    Forks forks = new Forks(new ArrayList<>(), currentStep);
    for (RunningNode node : nodes) {
      if (node.is(RunningNode.SLIDING)) forks.watchLateRecords(node);
      if (node.is(RunningNode.SLIDING, RunningNode.SESSIONS)) forks.watchNullAggregates(node);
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

  private void note(String rule, RunningNode node) {
    String name = node.node().name();
    if (found.stream().noneMatch(fork -> fork.containsValue(rule) && fork.containsValue(name))) {
      String window = node.is(RunningNode.SLIDING) ? "sliding" : "session";
      int step = currentStep.getAsInt();
      found.add(Map.of("rule", rule, "node", name, "window", window, "step", step));
    }
  }
}
