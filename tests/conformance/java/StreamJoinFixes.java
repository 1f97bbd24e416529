import java.util.Iterator;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicLong;

/** The fixes for a stream-stream join. Each is made to the nodes that look for partners. */
final class StreamJoinFixes {
  private StreamJoinFixes() {}

  static boolean isSide(RunningNode node) {
    return node.is("KStreamKStreamJoinLeftSide", "KStreamKStreamJoinRightSide");
  }

  static long leastRetention(RunningNode side) {
    return before(side) + after(side) + grace(side);
  }

  static boolean isShifted(RunningNode node) {
    return isSide(node) && Math.min(before(node), after(node)) < 0;
  }

  static void keepForTheWholeReach(RunningNode side) {
    long retention = Math.max(before(side), after(side)) + grace(side) + 1;
    Object rows = WindowFixes.keepAtLeast(side.get("otherWindowStore"), retention);
    Reflection.set(Reflection.get(rows, "segments"), "retentionPeriod", retention);
  }

  static boolean looksOnlyBack(RunningNode node) {
    return isSide(node) && after(node) < 0;
  }

  static void findNothingBeforeZero(RunningNode side) {
    AtomicLong timestamp = timestampInHand(side);
    interceptFetch(
        side,
        (arguments, original) -> {
          // The range is then from 1 to 0.
          if (timestamp.get() + after(side) < 0) arguments[1] = 1L;
          return original.apply(arguments);
        });
  }

  static boolean keepsUnmatched(RunningNode node) {
    return isSide(node) && node.<Optional<?>>get("outerJoinStore").isPresent();
  }

  static void scanAtEachRecord(RunningNode side) {
    side.beforeEachRecord(record -> forgetOldestWaiting(side));
  }

  static void scanAtNullsToo(RunningNode side) {
    side.beforeEachRecord(
        record -> {
          if (record.key() != null && record.value() != null) return;
          Reflection.call(side.get("sharedTimeTracker"), "advanceStreamTime", record.timestamp());
          forgetOldestWaiting(side);
          Object unmatched = side.<Optional<?>>get("outerJoinStore").orElseThrow();
          Reflection.call(side.processor(), "emitNonJoinedOuterRecords", unmatched, record);
        });
  }

  static boolean sendsUnmatched(RunningNode node) {
    return isSide(node) && node.<Boolean>ofSupplier("outer");
  }

  /**
   * A record with no partner is kept unless stream time has passed its window. For that one
   * decision, the side is shown a time that makes it go by the end of the grace period.
   */
  static void waitOutTheGrace(RunningNode side) {
    Object tracker = side.get("sharedTimeTracker");
    AtomicLong timestamp = timestampInHand(side);
    interceptFetch(
        side,
        (arguments, original) -> {
          Iterator<?> partners = (Iterator<?>) original.apply(arguments);
          long time = Reflection.get(tracker, "streamTime");
          boolean waits = timestamp.get() + after(side) + grace(side) >= time;
          Reflection.set(tracker, "streamTime", waits ? 0 : Long.MAX_VALUE);
          return partners;
        });
    side.aroundEachRecord(
        (record, process) -> {
          long time = Math.max(Reflection.<Long>get(tracker, "streamTime"), record.timestamp());
          process.run();
          Reflection.set(tracker, "streamTime", time);
        });
  }

  private static void interceptFetch(RunningNode side, Reflection.Interceptor interceptor) {
    Reflection.intercept(side.processor(), "otherWindowStore", "fetch", interceptor);
  }

  private static void forgetOldestWaiting(RunningNode side) {
    // Halved, since a shifted window's negative reach is added to it.
    Reflection.set(side.get("sharedTimeTracker"), "minTime", Long.MIN_VALUE / 2);
  }

  private static AtomicLong timestampInHand(RunningNode side) {
    AtomicLong timestamp = new AtomicLong();
    side.beforeEachRecord(record -> timestamp.set(record.timestamp()));
    return timestamp;
  }

  private static long before(RunningNode side) {
    return side.ofSupplier("joinBeforeMs");
  }

  private static long after(RunningNode side) {
    return side.ofSupplier("joinAfterMs");
  }

  private static long grace(RunningNode side) {
    return side.ofSupplier("joinGraceMs");
  }
}
