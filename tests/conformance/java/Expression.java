import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.regex.Pattern;
import org.apache.kafka.streams.kstream.Windowed;

/** EXPR, by the rules of docs/scenarios.md, for numbers that are whole and do not overflow. */
record Expression(Object source) {
  private static final Pattern WORD = Pattern.compile("[A-Za-z0-9]+");

  Object evaluate(Object key, Object value) {
    while (key instanceof Windowed<?> windowed) key = windowed.key();
    return evaluate(source, key, value);
  }

  boolean holds(Object key, Object value) {
    return isTruthy(evaluate(key, value));
  }

  Object newKey(Object key, Object value) {
    Object result = evaluate(key, value);
    return result == null ? null : Json.plain(result);
  }

  /** Zero also for a pair that has no order. */
  static int compare(Object a, Object b) {
    if (a instanceof Long x && b instanceof Long y) return Long.compare(x, y);
    if (a instanceof String x && b instanceof String y) {
      return Arrays.compareUnsigned(x.getBytes(UTF_8), y.getBytes(UTF_8));
    }
    return 0;
  }

  private static Object evaluate(Object source, Object key, Object value) {
    if ("$key".equals(source)) return key;
    if (source instanceof String text && text.startsWith("$value")) {
      return partOf(value, text.substring("$value".length()));
    }
    if (!(source instanceof Map<?, ?> call) || call.size() != 1) return source;
    String name = (String) call.keySet().iterator().next();
    Object operand = call.get(name);
    return switch (name) {
      case "literal" -> operand;
      case "not" -> !isTruthy(evaluate(operand, key, value));
      case "words" -> words(evaluate(operand, key, value));
      case "eq", "ne", "lt", "gt", "add", "mod", "concat" -> {
        List<?> pair = (List<?>) operand;
        yield binary(name, evaluate(pair.get(0), key, value), evaluate(pair.get(1), key, value));
      }
      default -> source;
    };
  }

  private static Object binary(String name, Object a, Object b) {
    return switch (name) {
      case "eq" -> Objects.equals(a, b);
      case "ne" -> !Objects.equals(a, b);
      case "lt" -> compare(a, b) < 0;
      case "gt" -> compare(a, b) > 0;
      case "add" -> a instanceof Long x && b instanceof Long y ? Math.addExact(x, y) : null;
      case "mod" -> a instanceof Long x && b instanceof Long y && y != 0 ? x % y : null;
      default -> Json.plain(a) + Json.plain(b);
    };
  }

  private static boolean isTruthy(Object value) {
    return value != null && !Boolean.FALSE.equals(value);
  }

  private static Object partOf(Object value, String pointer) {
    if (value == null || pointer.isEmpty()) return value;
    JsonNode part = Json.MAPPER.valueToTree(value).at(pointer);
    return part.isMissingNode() ? null : Json.parse(part.toString());
  }

  private static List<String> words(Object value) {
    if (!(value instanceof String text)) return List.of();
    return WORD.matcher(text).results().map(word -> word.group().toLowerCase(Locale.ROOT)).toList();
  }
}
