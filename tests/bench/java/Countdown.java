import java.util.Properties;

/** Counts the calls of a function, on one thread, and announces the first and the last. */
final class Countdown {
  private final long all;
  private long calls;

  Countdown(Properties job) {
    all = Long.parseLong(job.getProperty("bench.calls"));
  }

  void count() {
    if (++calls == 1) System.out.println("processing");
    if (calls == all) System.out.println("processed");
  }
}
