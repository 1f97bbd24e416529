import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.function.Function;
import org.apache.kafka.common.serialization.Serde;
import org.apache.kafka.common.serialization.Serdes;

/**
 * The types of examples/nexmark.hpp, with the bytes of fields.hpp. It is an interface since
 * the unnamed package allows no imports.
 */
interface NexmarkTypes {
  record Person(String name, String city, String state) {}

  record Auction(String seller, long category) {}

  record Bid(String auction, String bidder, long price) {}

  /** The ids are sorted, and each is there once. */
  record Top(long score, List<String> ids) {}

  /** So are the auctions. */
  record Activity(String name, List<String> auctions) {}

  Serde<Person> PERSON =
      serde(
          (person, out) -> out.text(person.name()).text(person.city()).text(person.state()),
          in -> new Person(text(in), text(in), text(in)));
  Serde<Auction> AUCTION =
      serde(
          (auction, out) -> out.text(auction.seller()).number(auction.category()),
          in -> new Auction(text(in), in.getLong()));
  Serde<Bid> BID =
      serde(
          (bid, out) -> out.text(bid.auction()).text(bid.bidder()).number(bid.price()),
          in -> new Bid(text(in), text(in), in.getLong()));
  Serde<Top> TOP =
      serde(
          (top, out) -> out.number(top.score()).texts(top.ids()),
          in -> new Top(in.getLong(), texts(in)));
  Serde<Activity> ACTIVITY =
      serde(
          (activity, out) -> out.text(activity.name()).texts(activity.auctions()),
          in -> new Activity(text(in), texts(in)));

  /** Returns a copy, since Kafka Streams may still pass the old value on. */
  static List<String> union(List<String> sorted, List<String> more) {
    List<String> all = new ArrayList<>(sorted.size() + more.size());
    all.addAll(sorted);
    for (String id : more) {
      int at = Collections.binarySearch(all, id);
      if (at < 0) all.add(-at - 1, id);
    }
    return all;
  }

  private static <T> Serde<T> serde(BiConsumer<T, Writer> write, Function<ByteBuffer, T> read) {
    // There is one stream thread.
    Writer out = new Writer();
    return Serdes.serdeFrom(
        (topic, value) -> {
          if (value == null) return null;
          write.accept(value, out);
          return out.take();
        },
        (topic, bytes) -> bytes == null ? null : read.apply(ByteBuffer.wrap(bytes)));
  }

  private static String text(ByteBuffer in) {
    int length = in.getChar();
    int start = in.position();
    in.position(start + length);
    return new String(in.array(), start, length, StandardCharsets.UTF_8);
  }

  private static List<String> texts(ByteBuffer in) {
    int count = in.getChar();
    List<String> all = new ArrayList<>(count);
    while (all.size() < count) all.add(text(in));
    return all;
  }

  final class Writer {
    private final ByteBuffer buffer = ByteBuffer.allocate(1 << 16);

    Writer number(long number) {
      buffer.putLong(number);
      return this;
    }

    Writer text(String text) {
      byte[] bytes = text.getBytes(StandardCharsets.UTF_8);
      buffer.putChar((char) bytes.length).put(bytes);
      return this;
    }

    Writer texts(List<String> all) {
      buffer.putChar((char) all.size());
      for (String text : all) text(text);
      return this;
    }

    byte[] take() {
      byte[] bytes = Arrays.copyOf(buffer.array(), buffer.position());
      buffer.clear();
      return bytes;
    }
  }
}
