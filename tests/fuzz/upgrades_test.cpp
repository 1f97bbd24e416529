// Property tests that name the previous topology.
#include "fuzz/property_fixture.hpp"
#include "support/errors.hpp"
#include "support/share.hpp"

namespace weir {
namespace {

using namespace testing;
using namespace testing_support;
using Number = std::int64_t;

// Stores a `mark` for each record of a key, and forgets those that are not among `marks_read`.
TopologyFactory counting(const Text& mark, const Text& marks_read, const Text& store = "tallies") {
  return built_by([=](StreamsBuilder& builder) {
    builder.stream<Text, Text>("in")
        .group_by_key()
        .aggregate([] { return Text(); },
                   [=](const Text&, const Text&, Text marks) {
                     std::erase_if(marks, [&](char c) { return marks_read.find(c) == Text::npos; });
                     return marks + mark;
                   },
                   {.store = store})
        .map_values([](const Text& marks) { return Number{std::ssize(marks)}; })
        .to_stream()
        .to("out");
  });
}

class Upgrades : public Properties {
 protected:
  Upgrades() {
    test_.previous = counting("|", "|");
    test_.inputs[0].shape.most_records = 20;
    test_.runs = 200;
    test_.invariant = [](const FinishedRun& run) {
      std::map<Text, Number> expected;
      for (const auto& record : run.input<Text, Text>("in")) ++expected[*record.key];
      EXPECT_EQ((run.table<Text, Number>("out")), expected);
    };
  }

  void expect_it_holds() {
    test_.runs /= share;
    const PropertyResult result = search_afresh();
    EXPECT_EQ(result.failed, "") << result.report;
    EXPECT_THAT(result.report, ContainsRegex("upgrades [1-9]"));
  }
};

TEST_F(Upgrades, StateThatTheNextOneCannotReadIsFoundSavedAndFixed) {
  test_.topology = counting("x", "x");
  test_.without = {"rolling_upgrade"};
  const PropertyResult found = search(test_);
  ASSERT_EQ(found.failed, "invariant");
  EXPECT_THAT(found.report, AllOf(HasSubstr("is deployed"), HasSubstr("It takes the upgrade"),
                                  ContainsRegex("to 3 steps, and from [0-9]+ to 2 records")));
  EXPECT_EQ(search(test_).runs, 0);

  test_.topology = counting("x", "x|");
  test_.runs /= share;
  const PropertyResult fixed = search(test_);
  EXPECT_EQ(fixed.failed, "") << fixed.report;
}

TEST_F(Upgrades, ARollingOneAlsoNeedsThePreviousToReadWhatTheNextWrites) {
  test_.topology = counting("x", "x|");
  EXPECT_EQ(search(test_).failed, "invariant");
  test_.previous = counting("|", "x|");
  expect_it_holds();
}

TEST_F(Upgrades, ARenamedStoreIsRefusedAsInProduction) {
  test_.topology = counting("|", "|", "renamed");
  const PropertyResult found = search(test_);
  EXPECT_EQ(found.failed, "liveness");
  EXPECT_THAT(found.report, AllOf(HasSubstr("would be orphaned"), HasSubstr("check-upgrade")));

  test_.without = {"upgrade_at_once"};
  EXPECT_THAT(message_of<Error>([&] { search_afresh(); }), HasSubstr("has other tasks"));
}

TEST_F(Upgrades, ANewInputGetsItsRecordsOnlyOnceItIsRead) {
  test_.previous = counts;
  test_.topology = built_by([](StreamsBuilder& builder) {
    builder.stream<Text, Text>("in").group_by_key().count("counts").to_stream().to("out");
    builder.stream<Text, Text>("notes").group_by_key().count("notes-seen");
  });
  test_.inputs.push_back(events("notes", names(), names(), {.most_records = 3}));
  test_.checks.waive_key_ownership = {"notes-seen"};
  expect_it_holds();
}

TEST_F(Upgrades, ABugOfTheNextOneAloneIsToldWithNoUpgrade) {
  test_.topology = counting("||", "|");
  for (test_.seed = 0; test_.seed < 4; ++test_.seed) {
    const PropertyResult found = search_afresh();
    EXPECT_EQ(found.failed, "invariant");
    EXPECT_THAT(found.report, Not(AnyOf(HasSubstr("deployed"), HasSubstr("the upgrade"))));
  }
}

TEST_F(Upgrades, ABugOfThePreviousOneAloneIsNoFailure) {
  test_.topology = counts;
  test_.previous = built_by([](StreamsBuilder& builder) {
    builder.stream<Text, Text>("in")
        .peek([](const Text&, const Text& value) {
          if (value == "bad") throw std::runtime_error("the old bug");
        })
        .group_by_key()
        .count("counts")
        .to_stream()
        .to("out");
  });
  test_.runs /= share;
  const PropertyResult result = search(test_);
  EXPECT_EQ(result.failed, "") << result.report;
  EXPECT_THAT(result.report, HasSubstr("the previous topology failed by itself"));
}

}  // namespace
}  // namespace weir
