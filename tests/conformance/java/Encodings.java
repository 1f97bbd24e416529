import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.util.function.Function;
import org.apache.kafka.common.serialization.Serde;
import org.apache.kafka.common.serialization.Serdes;

/** The serdes of inline topologies. Null is always a null key or value. */
public final class Encodings {
  static final Serde<Object> TEXT =
      serde(value -> Json.plain(value).getBytes(UTF_8), bytes -> new String(bytes, UTF_8));
  static final Serde<Object> JSON =
      serde(
          value -> Json.compact(value).getBytes(UTF_8),
          bytes -> Json.parse(new String(bytes, UTF_8)));
  static final Serde<Object> LONG =
      serde(
          value -> ByteBuffer.allocate(Long.BYTES).putLong((Long) value).array(),
          bytes -> ByteBuffer.wrap(bytes).getLong());

  /** For default.value.serde, which needs a class. */
  public static final class DefaultValueSerde extends Serdes.WrapperSerde<Object> {
    public DefaultValueSerde() {
      super(JSON.serializer(), JSON.deserializer());
    }
  }

  private Encodings() {}

  private static Serde<Object> serde(
      Function<Object, byte[]> write, Function<byte[], Object> read) {
    return Serdes.serdeFrom(
        (topic, value) -> value == null ? null : write.apply(value),
        (topic, bytes) -> bytes == null ? null : read.apply(bytes));
  }
}
