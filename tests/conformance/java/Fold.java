import java.util.ArrayList;
import java.util.List;

/** An aggregate function, by the rules of docs/scenarios.md. */
enum Fold {
  COUNT,
  SUM,
  MIN,
  MAX,
  LAST,
  LIST;

  Object initial() {
    return switch (this) {
      case COUNT, SUM -> 0L;
      case MIN, MAX, LAST -> null;
      case LIST -> List.of();
    };
  }

  Object add(Object soFar, Object value) {
    return switch (this) {
      case COUNT -> (Long) soFar + 1;
      case SUM -> value instanceof Long number ? Math.addExact((Long) soFar, number) : soFar;
      case MIN -> extreme(soFar, value, -1);
      case MAX -> extreme(soFar, value, 1);
      case LAST -> value == null ? soFar : value;
      case LIST -> value == null ? soFar : joined(soFar, List.of(value));
    };
  }

  Object subtract(Object soFar, Object value) {
    return switch (this) {
      case COUNT -> (Long) soFar - 1;
      case SUM -> value instanceof Long number ? Math.subtractExact((Long) soFar, number) : soFar;
      case LIST -> {
        List<Object> rest = new ArrayList<>((List<?>) soFar);
        rest.remove(value);
        yield rest;
      }
      case MIN, MAX, LAST -> throw new IllegalArgumentException(this + " cannot subtract");
    };
  }

  Object mergeSessions(Object earlier, Object later) {
    return switch (this) {
      case COUNT -> SUM.add(earlier, later);
      case LIST -> joined(earlier, later);
      case SUM, MIN, MAX, LAST -> add(earlier, later);
    };
  }

  private static Object extreme(Object soFar, Object value, int wantedSign) {
    if (!(value instanceof Long || value instanceof String)) return soFar;
    if (soFar == null) return value;
    int byKind = Boolean.compare(value instanceof String, soFar instanceof String);
    int order = byKind != 0 ? byKind : Expression.compare(value, soFar);
    return Integer.signum(order) == wantedSign ? value : soFar;
  }

  private static List<Object> joined(Object first, Object second) {
    List<Object> both = new ArrayList<>((List<?>) first);
    both.addAll((List<?>) second);
    return both;
  }
}
