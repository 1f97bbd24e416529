import java.time.Duration;
import java.util.List;
import java.util.Properties;
import java.util.Set;
import org.apache.kafka.common.serialization.Serde;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.streams.KeyValue;
import org.apache.kafka.streams.StreamsBuilder;
import org.apache.kafka.streams.Topology;
import org.apache.kafka.streams.kstream.Consumed;
import org.apache.kafka.streams.kstream.Grouped;
import org.apache.kafka.streams.kstream.KGroupedStream;
import org.apache.kafka.streams.kstream.KStream;
import org.apache.kafka.streams.kstream.KTable;
import org.apache.kafka.streams.kstream.Materialized;
import org.apache.kafka.streams.kstream.Produced;
import org.apache.kafka.streams.kstream.SessionWindows;
import org.apache.kafka.streams.kstream.TimeWindows;
import org.apache.kafka.streams.kstream.WindowedSerdes;
import org.apache.kafka.streams.processor.StateStore;

/** The topologies of application/nexmark.cpp, on Kafka Streams. */
final class Nexmark implements NexmarkTypes {
  private static final Serde<String> ID = Serdes.String();
  private static final Serde<Long> NUMBER = Serdes.Long();
  private static final Duration PERIOD = Duration.ofSeconds(10);
  private static final Duration HOP = Duration.ofSeconds(2);
  private static final Duration GRACE = Duration.ofHours(1);
  private static final Set<String> STATES = Set.of("OR", "ID", "CA");

  private final StreamsBuilder builder = new StreamsBuilder();
  private final Properties job;
  private final String output;

  private Nexmark(Properties job) {
    this.job = job;
    output = job.getProperty("bench.output");
  }

  static Topology build(Properties job) {
    Nexmark queries = new Nexmark(job);
    String name = job.getProperty("bench.workload");
    switch (name) {
      case "nexmark/q3" -> queries.localItems();
      case "nexmark/q5" -> queries.hotItems();
      case "nexmark/q7" -> queries.highestBids();
      case "nexmark/q8" -> queries.newSellers();
      case "nexmark/q11" -> queries.bidderSessions();
      default -> throw new IllegalArgumentException("unknown workload " + name);
    }
    return queries.builder.build();
  }

  private <E> KStream<String, E> input(Serde<E> serde) {
    Countdown calls = new Countdown(job);
    return builder.stream(job.getProperty("bench.input"), Consumed.with(ID, serde))
        .peek((id, event) -> calls.count());
  }

  private KStream<String, Person> persons() {
    return builder.stream(job.getProperty("bench.table"), Consumed.with(ID, PERSON));
  }

  private void sendBestByWindow(KStream<Long, Top> updates) {
    updates
        .groupByKey(Grouped.with("by-window", NUMBER, TOP))
        .reduce(Nexmark::higher, stored("best", NUMBER, TOP))
        .toStream()
        .to(output, Produced.with(NUMBER, TOP));
  }

  private void localItems() {
    KTable<String, Person> locals =
        persons()
            .filter((id, person) -> STATES.contains(person.state()))
            .toTable(stored("persons", ID, PERSON));
    input(AUCTION)
        .filter((id, auction) -> auction.category() == 10)
        .toTable(stored("auctions", ID, AUCTION))
        .join(locals, Auction::seller, (auction, seller) -> seller)
        .toStream()
        .to(output, Produced.with(ID, PERSON));
  }

  private void hotItems() {
    sendBestByWindow(
        input(BID)
            .groupBy((id, bid) -> bid.auction(), Grouped.with("by-auction", ID, BID))
            .windowedBy(TimeWindows.ofSizeAndGrace(PERIOD, GRACE).advanceBy(HOP))
            .count(stored("bids", ID, NUMBER))
            .toStream()
            .map(
                (auction, bids) ->
                    KeyValue.pair(
                        auction.window().start(), new Top(bids, List.of(auction.key())))));
  }

  private void highestBids() {
    sendBestByWindow(
        input(BID)
            .map((id, bid) -> KeyValue.pair(bid.auction(), new Top(bid.price(), List.of(id))))
            .groupByKey(Grouped.with("by-auction", ID, TOP))
            .windowedBy(TimeWindows.ofSizeAndGrace(PERIOD, GRACE))
            .reduce(Nexmark::higher, stored("highest", ID, TOP))
            .toStream()
            .selectKey((auction, top) -> auction.window().start()));
  }

  private void newSellers() {
    KGroupedStream<String, String> auctions =
        input(AUCTION)
            .map((id, auction) -> KeyValue.pair(auction.seller(), id))
            .groupByKey(Grouped.with("by-seller", ID, ID));
    persons()
        .groupByKey()
        .<Activity>cogroup((id, person, sofar) -> new Activity(person.name(), sofar.auctions()))
        .cogroup(
            auctions,
            (id, auction, sofar) ->
                new Activity(sofar.name(), NexmarkTypes.union(sofar.auctions(), List.of(auction))))
        .windowedBy(TimeWindows.ofSizeAndGrace(PERIOD, GRACE))
        .aggregate(() -> new Activity("", List.of()), stored("activity", ID, ACTIVITY))
        .toStream()
        .filter((id, done) -> !done.name().isEmpty() && !done.auctions().isEmpty())
        .to(
            output,
            Produced.with(
                WindowedSerdes.timeWindowedSerdeFrom(String.class, PERIOD.toMillis()), ACTIVITY));
  }

  private void bidderSessions() {
    input(BID)
        .groupBy((id, bid) -> bid.bidder(), Grouped.with("by-bidder", ID, BID))
        .windowedBy(SessionWindows.ofInactivityGapAndGrace(PERIOD, GRACE))
        .count(stored("bids", ID, NUMBER))
        .toStream()
        .to(output, Produced.with(WindowedSerdes.sessionWindowedSerdeFrom(String.class), NUMBER));
  }

  private static Top higher(Top top, Top other) {
    if (top.score() != other.score()) return top.score() > other.score() ? top : other;
    return new Top(top.score(), NexmarkTypes.union(top.ids(), other.ids()));
  }

  private static <K, V, S extends StateStore> Materialized<K, V, S> stored(
      String store, Serde<K> keys, Serde<V> values) {
    return Materialized.<K, V, S>as(store).withKeySerde(keys).withValueSerde(values);
  }
}
