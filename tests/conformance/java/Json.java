import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.SerializationFeature;
import java.io.IOException;
import java.io.UncheckedIOException;

/** JSON values as plain objects: null, Boolean, Long, Double, String, List and Map. */
final class Json {
  static final ObjectMapper MAPPER =
      new ObjectMapper()
          .enable(DeserializationFeature.USE_LONG_FOR_INTS)
          .enable(SerializationFeature.ORDER_MAP_ENTRIES_BY_KEYS);

  private Json() {}

  static Object parse(String text) {
    try {
      return MAPPER.readValue(text, Object.class);
    } catch (IOException error) {
      throw new UncheckedIOException(error);
    }
  }

  static String compact(Object value) {
    try {
      return MAPPER.writeValueAsString(value);
    } catch (IOException error) {
      throw new UncheckedIOException(error);
    }
  }

  /** A string as it is, and anything else as its compact JSON. */
  static String plain(Object value) {
    return value instanceof String text ? text : compact(value);
  }
}
