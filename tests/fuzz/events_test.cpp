// The generators reach each awkward case, and never one that the test has not declared.
#include <gmock/gmock.h>

#include <set>
#include <weir/events.hpp>

#include "choices/input.hpp"
#include "support/errors.hpp"
#include "support/topologies.hpp"

namespace weir {
namespace {

using namespace testing;
using namespace testing_support;
using Text = std::string;
using Stream = std::vector<InputRecord>;

// Windows of 1000 ms with 300 ms of grace, over int64 values.
Topology windowed() {
  StreamsBuilder builder;
  builder.stream<Text, std::int64_t>("in")
      .group_by_key()
      .windowed_by(tumbling(1s).grace(300ms))
      .count();
  builder.table<Text, Text>("rows");
  return builder.build();
}

Events numbers(const EventShape& shape = {}) {
  return events("in", names(), rc::gen::arbitrary<std::int64_t>(), shape);
}

std::vector<Stream> runs_of(std::vector<Events> all) {
  const auto inputs = inputs_for(windowed, std::move(all));
  std::vector<Stream> runs;
  for (std::uint64_t seed = 0; seed < 200; ++seed) {
    Random random(seed);
    runs.push_back(inputs(random));
  }
  return runs;
}

std::set<Text> oddities_in(const EventShape& shape) {
  std::set<Text> seen;
  const auto note = [&](bool is_there, const char* what) {
    if (is_there) seen.insert(what);
  };
  for (const Stream& run : runs_of({numbers(shape)})) {
    Timestamp latest = 0;
    for (auto record = run.begin(); record != run.end(); ++record) {
      const std::span earlier(run.begin(), record);
      const Timestamp time = *record->timestamp;
      note(time < latest && latest - time <= 300, "within grace");
      note(latest - time > 1300, "beyond grace");
      note(std::ranges::count(earlier, time, &InputRecord::timestamp) > 0, "equal times");
      note(std::ranges::count(earlier, record->key, &InputRecord::key) > 9, "hot key");
      note(record->key && std::ranges::count(earlier, record->key, &InputRecord::key) > 0,
           "repeated key");
      note(!record->key, "null key");
      note(!record->value, "tombstone");
      note(record->value && record->value->size() != 8, "undecodable");
      latest = std::max(latest, time);
    }
    std::set<std::optional<Bytes>> keys;
    for (const InputRecord& record : run) keys.insert(record.key);
    note(keys.size() > 20, "many keys");
  }
  return seen;
}

TEST(Events, ByDefaultHaveAllThatAnyProducerCanDo) {
  EXPECT_THAT(oddities_in({}), UnorderedElementsAre("within grace", "beyond grace", "equal times",
                                                    "hot key", "repeated key", "many keys"));
}

TEST(Events, KeepToTheirShape) {
  EXPECT_THAT(oddities_in({.keys = Keys::fresh, .disorder = 0ms, .equal_timestamps = false}),
              ElementsAre("many keys"));
  EXPECT_THAT(oddities_in({.keys = Keys::hot, .disorder = 300ms, .duplicates = true}),
              UnorderedElementsAre("within grace", "equal times", "hot key", "repeated key"));
  EXPECT_THAT(runs_of({numbers({.most_records = 3})}), Each(SizeIs(AllOf(Ge(1), Le(3)))));
}

TEST(Events, AreBrokenOnlyOnRequest) {
  EXPECT_THAT(oddities_in({.tombstones = true, .null_keys = true, .undecodable = true}),
              IsSupersetOf({"tombstone", "null key", "undecodable"}));
}

TEST(Events, ADuplicateIsTheWholeRecordAgain) {
  std::size_t duplicates = 0;
  for (const Stream& run : runs_of({numbers({.keys = Keys::fresh, .duplicates = true})})) {
    for (const InputRecord& record : run) {
      const InputRecord& first = *std::ranges::find(run, record.key, &InputRecord::key);
      EXPECT_EQ(record, first);
      duplicates += &first != &record ? 1 : 0;
    }
  }
  EXPECT_GT(duplicates, 100);
}

TEST(Events, FallWhereWindowsEndAndCloseFarMoreOftenThanByChance) {
  std::map<Timestamp, int> by_place;
  int all = 0;
  for (const Stream& run : runs_of({numbers()})) {
    for (const InputRecord& record : run) {
      by_place[*record.timestamp % 1000] += *record.timestamp > 1 ? 1 : 0;
      ++all;
    }
  }
  for (const Timestamp edge : {999, 0, 1, 299, 300, 301})
    EXPECT_GT(by_place[edge], 10 * all / 1000) << edge;
}

TEST(Events, OfTwoTopicsShareTheirKeys) {
  const auto meet = [](const Stream& run) {
    return std::ranges::any_of(run, [&](const InputRecord& record) {
      return record.topic != run[0].topic && record.key == run[0].key;
    });
  };
  EXPECT_GT(std::ranges::count_if(runs_of({numbers(), events("rows", names(), names("v"))}), meet),
            60);
}

TEST(Events, AScriptKeepsItsOrderAndDrawsAnewForEachSeed) {
  const auto write = [](Script& script) {
    const Text key = *names();
    script.add<Text, Text>("rows", {key, "first", 9000});
    script.add<Text, Text>("rows", {key, std::nullopt, 2});
  };
  std::set<std::optional<Bytes>> keys;
  const std::vector<Stream> runs = runs_of({numbers(), scripted(write)});
  for (Stream run : runs) {
    std::erase_if(run, [](const InputRecord& record) { return record.topic == "in"; });
    ASSERT_THAT(
        run, ElementsAre(Field(&InputRecord::value, "first"), Field(&InputRecord::timestamp, 2)));
    keys.insert(run[0].key);
  }
  EXPECT_THAT(keys, SizeIs(Gt(100)));
  EXPECT_EQ(runs, runs_of({numbers(), scripted(write)}));
}

TEST(Events, AScriptGetsAllOfTheRangeThatItAsksFor) {
  const auto write = [](Script& script) {
    for (int left = *rc::gen::inRange(1, 101); left > 0; --left)
      script.add<Text, Text>("rows", {"k", "v"});
  };
  EXPECT_THAT(std::ranges::count_if(runs_of({scripted(write)}),
                                    [](const Stream& run) { return run.size() > 50; }),
              AllOf(Gt(80), Lt(120)));
}

TEST(Events, ASearchChoosesTheNumbersOfAnyGenerator) {
  choices::Numbers numbers{41, 0xcafe, 1};
  Random fresh(0);
  choices::Reader reader(numbers, fresh);
  const auto three = rc::gen::exec([] {
    return std::tuple{*rc::gen::inRange(1, 1000), *rc::gen::arbitrary<int>(),
                      *rc::gen::arbitrary<bool>()};
  });
  EXPECT_EQ(detail::drawn(three, {reader, 0, rc::kNominalSize}), std::tuple(42, 0xcafe, true));
  EXPECT_THAT(numbers, SizeIs(3));
  // RapidCheck's own use is left alone.
  EXPECT_NE(rc::Random(1).next(), rc::Random(2).next());
}

// Each row is the first one again, or has numbers that no run would draw.
TEST(Events, KeepToTheirShapeWhateverTheTapeHas) {
  for (const Keys keys : {Keys::hot, Keys::fresh}) {
    const auto inputs = inputs_for(
        windowed,
        {numbers({.keys = keys, .most_records = 30, .disorder = 5ms, .equal_timestamps = false})});
    choices::Tape tape{.inputs = {{}}};
    for (std::uint64_t row = 0; row < 100; ++row) {
      tape.inputs[0].push_back({.key = {0, keys == Keys::hot ? row : 7},
                                .value = {0, 0},
                                .step = row % 3 == 0 ? 100 : INT64_MIN});
    }
    const Stream run = choices::draw_input(inputs, tape).records;
    std::set<std::optional<Bytes>> distinct;
    std::set<Timestamp> times;
    for (const InputRecord& record : run) {
      distinct.insert(record.key);
      times.insert(*record.timestamp);
      EXPECT_LE(*times.rbegin() - *record.timestamp, 5);
    }
    EXPECT_THAT(run, SizeIs(30));
    EXPECT_THAT(times, SizeIs(30));
    EXPECT_THAT(distinct, SizeIs(keys == Keys::hot ? 8 : 30));
  }
}

TEST(Events, ThatDoNotFitAreRefused) {
  const auto refusal = [](const Events& wrong) {
    return message_of<Error>([&] { runs_of({wrong}); });
  };
  EXPECT_THAT(refusal(events("row", names(), names())), HasSubstr("Did you mean 'rows'?"));
  EXPECT_THAT(refusal(events("in", names(), names())), HasSubstr("is long, not std::string"));
  EXPECT_THAT(refusal(numbers({.most_records = 0})), HasSubstr(".most_records = 0"));
  EXPECT_THAT(refusal(numbers({.disorder = -1ms})), HasSubstr("negative"));
}

}  // namespace
}  // namespace weir
