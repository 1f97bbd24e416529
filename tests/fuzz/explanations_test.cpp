// What a failing property test says, and what it shrinks to.
#include <ctime>
#include <fstream>
#include <iterator>
#include <random>
#include <weir/json.hpp>

#include "fuzz/property_fixture.hpp"
#include "search/story.hpp"

namespace weir {
namespace {

using namespace testing;
using namespace testing_support;
using Number = std::int64_t;
using Explanations = Properties;

void copy_numbers(StreamsBuilder& builder) { builder.stream<Text, Number>("in").to("out"); }

TEST_F(Explanations, AValueShrinksToTheLeastThatFailsAndThatItsGeneratorCanMake) {
  test_.topology = built_by(copy_numbers);
  const auto sevens =
      rc::gen::map(rc::gen::inRange<Number>(100, 100'000), [](Number n) { return 7 * n; });
  for (const auto& [limit, least] :
       std::map<Number, Text>{{0, "= 700 with"}, {5000, "= 5005 with"}}) {
    test_.invariant = [bound = limit](const FinishedRun& run) {
      for (const auto& record : run.output<Text, Number>("out")) EXPECT_LE(*record.value, bound);
    };
    test_.inputs = {events("in", names(), sevens)};
    EXPECT_THAT(search_afresh().report, HasSubstr(least));
    test_.inputs = {scripted([&](Script& script) {
      for (int left = *rc::gen::inRange(1, 9); left > 0; --left)
        script.add<Text, Number>("in", {"k", *sevens});
    })};
    EXPECT_THAT(search_afresh().report, HasSubstr(least));
  }
}

TEST_F(Explanations, KeysShrinkToTheLeastThatTheirGeneratorCanMakeAndStayApart) {
  test_.topology = built_by(copy_numbers);
  test_.inputs = {events("in", names("c"), rc::gen::just<Number>(1))};
  test_.invariant = [](const FinishedRun& run) {
    EXPECT_LT((run.table<Text, Number>("out").size()), 2);
  };
  EXPECT_THAT(search_afresh().report, AllOf(HasSubstr(R"(gets "c0")"), HasSubstr(R"(gets "c1")")));
}

TEST_F(Explanations, AGivenRecordStaysAndItsValueShrinks) {
  test_.topology = built_by(copy_numbers);
  test_.inputs = {scripted([](Script& script) {
    script.given<Text, Number>("in", {"stock", *rc::gen::inRange<Number>(2, 6)});
    for (int left = *rc::gen::inRange(1, 12); left > 0; --left)
      script.add<Text, Number>("in", {"order", -1});
  })};
  test_.invariant = [](const FinishedRun& run) {
    Number left = 0;
    for (const auto& record : run.output<Text, Number>("out")) left += *record.value;
    EXPECT_GE(left, 0);
  };
  const PropertyResult found = search(test_);
  EXPECT_THAT(found.report, HasSubstr("\"stock\" = 2 with"));
  EXPECT_THAT(records_of(found), SizeIs(4));
}

TEST_F(Explanations, ACacheThatSwallowedAnUpdateIsNamed) {
  test_.invariant = [](const FinishedRun& run) {
    EXPECT_EQ((run.output<Text, Number>("out").size()), (run.input<Text, Text>("in").size()));
  };
  const Text report = search(test_).report;
  EXPECT_THAT(report, AllOf(HasSubstr("statestore.cache.max.bytes is at its default, so a cache"),
                            HasSubstr(".cached = false"), Not(HasSubstr("commit.interval.ms"))));
}

TEST_F(Explanations, AGuaranteeThatRepeatsWorkIsNamedAndNoOtherSetting) {
  test_.config = at_least_once();
  test_.config.set("max.task.idle.ms", "5");
  test_.invariant = [](const FinishedRun& run) {
    for (const auto& [key, count] : run.table<Text, Number>("out"))
      EXPECT_LE(count, std::ssize(run.input<Text, Text>("in")));
  };
  test_.runs = 1000;
  EXPECT_THAT(search(test_).report,
              AllOf(HasSubstr("processing.guarantee is at_least_once; with exactly_once_v2"),
                    HasSubstr("make a repeat harmless"), Not(HasSubstr("max.task.idle.ms")),
                    Not(HasSubstr("cache"))));
}

struct Discounted {
  Text item;
  Number percent = 0;

  bool operator==(const Discounted&) const = default;
};

TEST_F(Explanations, ASerdeFailureShowsBothSides) {
  const Serde<Discounted> forgetful([](const Discounted& value, Bytes& out) { out += value.item; },
                                    [](BytesView bytes) { return Discounted{Text(bytes)}; },
                                    {Encoding::string});
  test_.topology = built_by([&](StreamsBuilder& builder) {
    builder.stream<Text, Text>("in")
        .map_values([](const Text&) { return Discounted{"tea", 15}; })
        .to("out", {.value_serde = forgetful});
  });
  EXPECT_THAT(
      search(test_).report,
      HasSubstr(R"(is given {"tea", 15}, writes "tea", and reads that back as {"tea", 0})"));
}

TEST_F(Explanations, AGreenReportNamesTheNodesThatReadTheClock) {
  test_.topology = built_by([](StreamsBuilder& builder) {
    builder.stream<Text, Text>("in")
        .map_values([](const Text&) { return Number{std::time(nullptr)}; }, "stamp")
        .to("out");
  });
  test_.runs = 10;
  const PropertyResult result = search(test_);
  EXPECT_EQ(result.failed, "");
  EXPECT_THAT(result.report, HasSubstr("simulated for the code: node 'stamp' "));
}

struct CountsInAMember : ValueProcessor<Text, Text, nlohmann::json> {
  void process(const Record& /*record*/, Context& context) override {
    static std::mt19937_64 ids{std::random_device{}()};
    context.forward(nlohmann::json{{"id", std::to_string(ids())}, {"count", counts ? ++count : 0}});
  }
  explicit CountsInAMember(bool does_count) : counts(does_count) {}
  bool counts;
  int count = 0;
};

TEST_F(Explanations, ARandomFieldThatNoReplayRepeatsIsNamedAndHidesNoOther) {
  test_.inputs[0].shape.most_records = 4;
  for (const bool does_count : {false, true}) {
    test_.topology = built_by([=](StreamsBuilder& builder) {
      builder.stream<Text, Text>("in")
          .process_values([=] { return CountsInAMember(does_count); })
          .to("out");
    });
    test_.runs = does_count ? 100 : 5;
    const PropertyResult result = search_afresh();
    EXPECT_EQ(result.failed, does_count ? "exactly_once" : "");
    if (!does_count) {
      EXPECT_THAT(result.report,
                  HasSubstr("does not compare field /id in the values of topic 'out'"));
    }
  }
}

TEST_F(Explanations, AFailureWritesItsPage) {
  test_.invariant = [](const FinishedRun&) { FAIL() << "</script> is never right"; };
  for (const bool is_saved : {false, true}) {
    const PropertyResult result = search(test_);
    EXPECT_EQ(result.runs == 0, is_saved);
    EXPECT_THAT(result.report, HasSubstr(result.page));
    std::ifstream file(result.page);
    EXPECT_THAT(Text(std::istreambuf_iterator<char>(file), {}),
                AllOf(HasSubstr("\"status\":\"failed\""), HasSubstr("is never right"),
                      Not(HasSubstr("</script> is never"))));
    std::filesystem::remove(result.page);
  }
}

TEST_F(Explanations, AnInvariantThatEveryRunSkipsFails) {
  test_.runs = 20;
  for (const auto skip :
       {+[](const FinishedRun&) { RC_PRE(false); }, +[](const FinishedRun&) { GTEST_SKIP(); }}) {
    test_.invariant = skip;
    const PropertyResult result = search(test_);
    EXPECT_EQ(result.failed, "invariant");
    EXPECT_THAT(result.report, HasSubstr("skipped in all 20 runs"));
  }
  test_.invariant = [](const FinishedRun& run) {
    RC_PRE((run.input<Text, Text>("in").size() > 9));
  };
  EXPECT_EQ(search(test_).failed, "");
}

TEST(Folding, FoldsEqualLinesAndCyclesThatDifferOnlyInNumbers) {
  std::vector<Text> lines{"starts", "starts", "gets 1", "gets 2"};
  for (int round = 0; round < 10; ++round) {
    lines.push_back("fires at " + std::to_string(round * 500));
    lines.emplace_back("commits");
  }
  EXPECT_EQ(searching::folded(lines, 30),
            "  starts (2 times)\n  gets 1\n  gets 2\n"
            "  fires at 0\n  commits\n  fires at 500\n  commits\n"
            "  ... and so on, 7 more times, up to:\n  fires at 4500\n  commits\n");
}

}  // namespace
}  // namespace weir
