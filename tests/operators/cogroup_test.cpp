#include <gmock/gmock.h>

#include "support/errors.hpp"
#include "support/faults.hpp"

namespace weir {
namespace {

using namespace testing;
using namespace testing_support;

Text nothing() { return {}; }

CogroupedKStream<Text, Text> words_and_numbers(StreamsBuilder& builder) {
  const auto words = builder.stream<Text, MaybeText>("words").group_by_key();
  const auto numbers =
      builder.stream<Text, Text>("numbers")
          .map_values([](const Text& text) { return std::stoi(text); })
          .group_by([](int number) { return Text(number % 2 == 0 ? "even" : "odd"); });
  return words
      .cogroup<Text>([](const Text&, const MaybeText& word, const Text& all) {
        return all + word.value_or("_");
      })
      .cogroup(numbers, [](const Text&, int number, const Text& all) {
        return all + Text(static_cast<std::size_t>(number), '#');
      });
}

void write(const KTable<Windowed<Text>, Text>& results) {
  results.to_stream()
      .with_null_values()
      .select_key([](const Windowed<Text>& key, const MaybeText&) {
        return key.key + std::to_string(key.window.start) + "-" + std::to_string(key.window.end);
      })
      .to("out");
}

TEST(Cogroup, AddsEachStreamWithItsOwnAggregator) {
  Rig rig([](StreamsBuilder& builder) {
    words_and_numbers(builder).aggregate(nothing, {"all"}).to_stream().to("out");
  });
  rig.send("words", "odd", "a", 5);
  rig.send("numbers", "x", "3", 2);
  rig.send("words", "odd", {}, 6);
  rig.send("numbers", "x", "2", 7);
  EXPECT_THAT(rig.take(), ElementsAre("odd=a@5", "odd=a###@5", "even=##@7"));
  EXPECT_EQ(rig.dropped(), 1);
  EXPECT_THAT(rig.cluster().topology()().describe(),
              AllOf(HasSubstr("COGROUPKSTREAM-AGGREGATE-0000000007 (stores: [all])"),
                    HasSubstr("COGROUPKSTREAM-AGGREGATE-0000000008 (stores: [all])"),
                    HasSubstr("COGROUPKSTREAM-MERGE-0000000009 (stores: [])"),
                    HasSubstr("(topic: all-repartition)")));
}

void final_windows(StreamsBuilder& builder) {
  write(words_and_numbers(builder)
            .windowed_by(tumbling(10ms))
            .aggregate(nothing)
            .suppress(until_window_closes()));
}

TEST(Cogroup, AWindowThatOneStreamClosedStaysClosedToTheOther) {
  Rig rig(final_windows);
  rig.send("words", "odd", {}, 1);
  rig.send("numbers", "x", "1", 2);
  rig.send("words", "odd", "b", 10);
  rig.send("numbers", "x", "1", 3);
  EXPECT_THAT(rig.take(), ElementsAre("odd0-10=_#@2"));
  EXPECT_EQ(rig.dropped(), 1);
}

void sessions(StreamsBuilder& builder) {
  write(words_and_numbers(builder)
            .windowed_by(session(5ms).grace(20ms))
            .aggregate(nothing, [](const Text&, const Text& earlier, const Text& later) {
              return earlier + later;
            }));
}

TEST(Cogroup, OneStreamCanJoinTheOthersSessions) {
  Rig rig(sessions);
  rig.send({{"words", "odd", "a", 0}, {"words", "odd", "b", 10}});
  rig.send("numbers", "x", "1", 5);
  EXPECT_THAT(table_in(rig.cluster(), "out"), ElementsAre(Pair("odd0-10", "ab#")));
}

TEST(Cogroup, NeedsEqualPartitions) {
  const Wiring build = [](StreamsBuilder& builder) {
    const auto add = [](const Text&, const Text& value, const Text& all) { return all + value; };
    builder.stream<Text, Text>("a")
        .group_by_key()
        .cogroup<Text>(add)
        .cogroup(builder.stream<Text, Text>("b").group_by_key(), add)
        .aggregate(nothing);
  };
  EXPECT_THAT(message_of<TopologyError>([&] { Rig(build, {}, {{"a", 2}, {"b", 3}}); }),
              HasSubstr("topic 'a' has 2 partitions but 'b' has 3"));
}

TEST(Cogroup, HoldsUnderFaults) {
  const Inputs inputs = [](Random& random) {
    std::vector<InputRecord> records = nasty_records({"words", "numbers"})(random);
    for (InputRecord& record : records) {
      record.key = random.one_in(2) ? "odd" : "even";
      if (record.topic == "numbers" && !record.value) record.value = "1";
    }
    return records;
  };
  const Wiring sliding_windows = [](StreamsBuilder& builder) {
    write(words_and_numbers(builder)
              .windowed_by(sliding(4ms).emit(EmitStrategy::on_close))
              .aggregate(nothing));
  };
  for (const Wiring& build : {Wiring(final_windows), Wiring(sessions), sliding_windows})
    EXPECT_EQ(first_failure({topology_of(build), inputs}), "");
}

}  // namespace
}  // namespace weir
