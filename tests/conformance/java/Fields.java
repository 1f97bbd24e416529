import java.time.Duration;
import java.util.List;
import java.util.Map;

/** An object of a scenario file. */
record Fields(Map<?, ?> members) {
  static Fields of(Object object) {
    return new Fields((Map<?, ?>) object);
  }

  boolean has(String name) {
    return members.containsKey(name);
  }

  Object get(String name) {
    return members.get(name);
  }

  String text(String name) {
    return (String) members.get(name);
  }

  String text(String name, String otherwise) {
    return has(name) ? text(name) : otherwise;
  }

  /** Zero if it is absent. */
  long number(String name) {
    return has(name) ? (Long) members.get(name) : 0;
  }

  Duration duration(String name) {
    return Duration.ofMillis(number(name));
  }

  Fields object(String name) {
    return has(name) ? of(members.get(name)) : new Fields(Map.of());
  }

  List<?> list(String name) {
    return has(name) ? (List<?>) members.get(name) : List.of();
  }
}
