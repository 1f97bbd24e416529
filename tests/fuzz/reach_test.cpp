// What a search reaches in code that is not instrumented.
#include <set>

#include "fuzz/property_fixture.hpp"
#include "guide/mutation.hpp"
#include "search/explorer.hpp"
#include "shrink/reductions.hpp"
#include "support/share.hpp"

namespace weir {
namespace {

using namespace testing;
using namespace testing_support;
using Reach = Properties;

TEST_F(Reach, SomeRunsHaveHundredsOfRecordsOnOneKeyUnlessTheTestBoundsThem) {
  test_.runs = 200;
  test_.invariant = [](const FinishedRun& run) {
    for (const auto& [key, count] : run.table<Text, std::int64_t>("out")) EXPECT_LT(count, 256);
  };
  const PropertyResult found = search(test_);
  ASSERT_EQ(found.failed, "invariant");
  EXPECT_THAT(records_of(found), SizeIs(256));
  EXPECT_THAT(found.report, HasSubstr("and so on, 253 more times"));

  test_.inputs[0].shape.most_records = 255;
  test_.runs /= share;
  EXPECT_EQ(search_afresh().failed, "");
}

TEST_F(Reach, SomeRunsHaveHundredsOfKeysInOneTask) {
  test_.runs = 200;
  test_.invariant = [](const FinishedRun& run) {
    std::map<std::int32_t, std::set<Text>> keys;
    for (const auto& record : run.input<Text, Text>("in"))
      keys[record.partition].insert(*record.key);
    for (const auto& [partition, own] : keys) EXPECT_LE(own.size(), 200);
  };
  const PropertyResult found = search(test_);
  ASSERT_EQ(found.failed, "invariant");
  EXPECT_THAT(shrink::keys_of(saved(found)), SizeIs(201));
}

void count_each_id_once(StreamsBuilder& builder) {
  builder.stream<Text, Text>("in")
      .group_by([](const Text& event) { return event.substr(event.find(' ')); }, {.name = "by-id"})
      .count("ids");
}

TEST_F(Reach, ARandomIdNeverComesTwiceNotEvenInShrinking) {
  const auto event =
      rc::gen::apply([](const Text& kind, const Text& id) { return kind + " " + id; },
                     rc::gen::element<Text>("pay", "tip"),
                     rc::gen::container<Text>(16, rc::gen::elementOf(Text("0123456789abcdef"))));
  const auto write = [=](Script& script) {
    for (int left = *rc::gen::inRange(1, 20); left > 0; --left)
      script.add<Text, Text>("in", {"k", *event});
  };
  test_.topology = built_by(count_each_id_once);
  for (const Events& input : {events("in", names(), event), scripted(write)}) {
    test_.inputs = {input};
    test_.runs = 200 / share;
    test_.invariant = [](const FinishedRun& run) {
      EXPECT_EQ((run.store<Text, std::int64_t>("ids").size()),
                (run.input<Text, Text>("in").size()));
    };
    const PropertyResult result = search_afresh();
    EXPECT_EQ(result.failed, "") << result.report;

    test_.invariant = [](const FinishedRun& run) {
      EXPECT_LT((run.input<Text, Text>("in").size()), 2);
    };
    const std::vector<InputRecord> two = records_of(search_afresh());
    ASSERT_THAT(two, SizeIs(2));
    EXPECT_NE(two[0].value->substr(4), two[1].value->substr(4));
  }
}

TEST_F(Reach, LongRunsAndMutationsKeepToASpacing) {
  test_.inputs[0].shape = {.disorder = 0ms, .spacing = 1h, .equal_timestamps = false};
  test_.runs = 200 / share;
  test_.invariant = [](const FinishedRun& run) {
    const auto input = run.input<Text, Text>("in");
    if (input.size() > 100) {
      EXPECT_GT(input.back().timestamp - input.front().timestamp, Duration(5h).count());
    }
  };
  const PropertyResult result = search(test_);
  EXPECT_EQ(result.failed, "") << result.report;
}

// One position in 3 million starts these six, of twelve kinds.
const std::vector<Text> combination{"c", "a", "k", "e", "b", "j"};

void open_locks(StreamsBuilder& builder) {
  builder.stream<Text, Text>("in").group_by_key().aggregate(
      [] { return std::int64_t{0}; },
      [](const Text&, const Text& letter, std::int64_t right) {
        if (letter != combination.at(static_cast<std::size_t>(right))) right = -1;
        if (++right == std::ssize(combination)) throw std::runtime_error("it opens");
        return right;
      },
      "locks");
}

searching::Search search_of_locks(std::uint64_t seed, int jobs) {
  const TopologyFactory topology = built_by(open_locks);
  const auto letter =
      rc::gen::map(rc::gen::elementOf(Text("abcdefghijkl")), [](char c) { return Text(1, c); });
  searching::Search search{.base = format::scenario_for({.name = "locks", .topology = topology}),
                           .inputs = inputs_for(topology, {events("in", names(), letter)}),
                           .effort = {.runs = 600, .jobs = jobs},
                           .seed = seed};
  search.freedom = searching::full_freedom(search.base);
  return search;
}

TEST(Guidance, TheValuesOfAStoreLeadToASequenceThatChanceWouldNotFind) {
  for (std::uint64_t seed = 0; seed < (share > 1 ? 1 : 4); ++seed) {
    const searching::SearchResult result = searching::explore(search_of_locks(seed, 1));
    ASSERT_TRUE(result.finding) << seed;
    std::vector<Text> letters;
    for (const InputRecord& record : produced_records(result.finding->counterexample.scenario))
      letters.push_back(*record.value);
    EXPECT_EQ(letters, combination);
  }
  searching::Search blind = search_of_locks(0, 2);
  blind.guided = false;
  blind.effort.runs /= share;
  EXPECT_FALSE(searching::explore(blind).finding);
}

TEST(Guidance, ASeedFixesTheSearchForAnyNumberOfJobs) {
  const searching::SearchResult alone = searching::explore(search_of_locks(5, 1));
  const searching::SearchResult together = searching::explore(search_of_locks(5, 3));
  ASSERT_TRUE(alone.finding && together.finding);
  EXPECT_GT(alone.finding->run, 40);
  EXPECT_EQ(alone.finding->run, together.finding->run);
  EXPECT_EQ(alone.finding->replay.story, together.finding->replay.story);
}

TEST(Schedules, InputArrivesWhileAllInstancesAreDownAfterWorkHasBegun) {
  searching::Search search = search_of_locks(0, 1);
  int outages = 0;
  for (; search.seed < 60; ++search.seed) {
    const format::Scenario scenario = searching::first_run_of(search).value();
    run::ScenarioRun run(scenario, {});
    for (std::size_t index = 0; const format::Step& step : scenario.steps) {
      const topologies::Application& application = run.applications()[0];
      if (std::holds_alternative<step::Produce>(step.action) && run.world().inputs() > 0 &&
          !application.any_live())
        ++outages;
      run.apply(step, index++);
    }
  }
  EXPECT_GT(outages, 5);
}

TEST(Mutations, DoNotMultiplyTheNumbersOfAGeneratorThatDrawsThemAllFirst) {
  constexpr std::size_t drawn = 50;
  const choices::Generator function = [](Random& random) {
    for (std::size_t count = 0; count < drawn; ++count) random.next();
    return std::vector<InputRecord>(2, {"in", "k", "v"});
  };
  const choices::Generator script =
      detail::input_generator({built_by(count_each_id_once)()}, {scripted([](Script& writer) {
                                for (std::size_t count = 0; count < drawn; ++count)
                                  *rc::gen::element(1, 2);
                                for (int count = 0; count < 2; ++count)
                                  writer.add<Text, Text>("in", {"k", "v"});
                              })});
  for (const choices::Generator& generator : {function, script}) {
    Random random(0);
    guide::KeptRun run{.first_with_key = {0, 0}};
    const guide::Feature state{.kind = guide::Feature::Kind::state, .record = 1};
    for (int generation = 0; generation < 3; ++generation) {
      run.places = choices::draw_input(generator, run.tape).places;
      ASSERT_EQ(run.tape.inputs.back().front().value.size(), drawn);
      run.tape = guide::mutate({run, state, {}, 0, run, 100}, random);
    }
  }
}

}  // namespace
}  // namespace weir
