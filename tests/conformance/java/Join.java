import java.time.Duration;
import java.util.Arrays;
import java.util.function.BiFunction;
import org.apache.kafka.streams.kstream.GlobalKTable;
import org.apache.kafka.streams.kstream.JoinWindows;
import org.apache.kafka.streams.kstream.Joined;
import org.apache.kafka.streams.kstream.KStream;
import org.apache.kafka.streams.kstream.KTable;
import org.apache.kafka.streams.kstream.StreamJoined;
import org.apache.kafka.streams.kstream.ValueJoiner;

/** An inline `join` node. */
record Join(Fields node, Flow left, Flow right) {
  private static final ValueJoiner<Object, Object, Object> PAIR = (a, b) -> Arrays.asList(a, b);

  Flow apply() {
    Flow output = left.withNewValues(null);
    if (left.isTable()) return output.with(node.has("on") ? foreignKey(output) : tables(output));
    if (right.records() instanceof GlobalKTable) return output.with(global());
    return output.with(right.isTable() ? streamWithTable() : streams());
  }

  private String type() {
    return node.text("type", "inner");
  }

  private boolean isLeft() {
    if (type().equals("outer")) throw new IllegalArgumentException("this join cannot be outer");
    return type().equals("left");
  }

  private KStream<Object, Object> streams() {
    Fields window = node.object("window");
    Duration before = window.duration("before");
    Duration after = window.has("after") ? window.duration("after") : before;
    // Each call checks that the window does not end before it starts.
    JoinWindows windows =
        JoinWindows.ofTimeDifferenceAndGrace(before.abs(), window.duration("grace"))
            .before(before)
            .after(after);
    StreamJoined<Object, Object, Object> how =
        StreamJoined.with(left.key(), left.value(), right.value());
    if (node.has("store")) how = how.withStoreName(node.text("store"));
    return switch (type()) {
      case "left" -> left.stream().leftJoin(right.stream(), PAIR, windows, how);
      case "outer" -> left.stream().outerJoin(right.stream(), PAIR, windows, how);
      default -> left.stream().join(right.stream(), PAIR, windows, how);
    };
  }

  private KStream<Object, Object> streamWithTable() {
    Joined<Object, Object, Object> how = Joined.with(left.key(), left.value(), right.value());
    if (node.has("grace")) how = how.withGracePeriod(node.duration("grace"));
    return isLeft()
        ? left.stream().leftJoin(right.table(), PAIR, how)
        : left.stream().join(right.table(), PAIR, how);
  }

  @SuppressWarnings("unchecked")
  private KStream<Object, Object> global() {
    GlobalKTable<Object, Object> table = (GlobalKTable<Object, Object>) right.records();
    Expression on = new Expression(node.has("on") ? node.get("on") : "$key");
    return isLeft()
        ? left.stream().leftJoin(table, on::newKey, PAIR)
        : left.stream().join(table, on::newKey, PAIR);
  }

  private KTable<Object, Object> tables(Flow output) {
    KTable<Object, Object> a = left.table();
    KTable<Object, Object> b = right.table();
    boolean stored = node.has("store");
    return switch (type()) {
      case "left" -> stored ? a.leftJoin(b, PAIR, output.store(node)) : a.leftJoin(b, PAIR);
      case "outer" -> stored ? a.outerJoin(b, PAIR, output.store(node)) : a.outerJoin(b, PAIR);
      default -> stored ? a.join(b, PAIR, output.store(node)) : a.join(b, PAIR);
    };
  }

  private KTable<Object, Object> foreignKey(Flow output) {
    KTable<Object, Object> a = left.table();
    KTable<Object, Object> b = right.table();
    BiFunction<Object, Object, Object> on = new Expression(node.get("on"))::newKey;
    if (!node.has("store")) return isLeft() ? a.leftJoin(b, on, PAIR) : a.join(b, on, PAIR);
    return isLeft()
        ? a.leftJoin(b, on, PAIR, output.store(node))
        : a.join(b, on, PAIR, output.store(node));
  }
}
