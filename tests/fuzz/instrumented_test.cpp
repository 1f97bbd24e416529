// What a search reaches in code that weir_instrument() has compiled, as this file is.
#include <source_location>

#include "fuzz/property_fixture.hpp"

namespace weir {
namespace {

using namespace testing;
using namespace testing_support;
using Number = std::int64_t;

class Instrumented : public Properties {
 protected:
  Instrumented() {
    test_.runs = 600;
    test_.name = "instrumented";
  }

  template <class V>
  void stop_at(rc::Gen<V> values, bool (*is_wrong)(const V&)) {
    test_.topology = built_by([is_wrong](StreamsBuilder& builder) {
      builder.stream<Text, V>("in").for_each([is_wrong](const Text&, const V& value) {
        if (is_wrong(value)) throw std::runtime_error("found");
      });
    });
    test_.inputs = {events("in", names(), std::move(values))};
  }

  Text story() {
    const PropertyResult result = search_afresh();
    EXPECT_EQ(result.failed, "liveness") << result.report;
    return result.report;
  }
};

TEST_F(Instrumented, FindsAConstantInARangeThatStartsAnywhere) {
  stop_at<Number>(rc::gen::inRange<Number>(-5'000'000, 5'000'000'000),
                  [](const Number& amount) { return amount == 1'234'567'891; });
  EXPECT_THAT(story(), HasSubstr("= 1234567891 with"));
}

TEST_F(Instrumented, FindsAConstantOfAnArbitraryNumberBehindArithmetic) {
  stop_at<Number>(rc::gen::arbitrary<Number>(),
                  [](const Number& id) { return id % 100'000'000 == 77'000'123; });
  EXPECT_THAT(story(), HasSubstr("77000123 with"));
}

TEST_F(Instrumented, FindsAString) {
  stop_at<Text>(rc::gen::container<Text>(6, rc::gen::elementOf(Text("abcdefghijklmnopqrstuvwxyz"))),
                [](const Text& coupon) { return coupon == "gratis"; });
  EXPECT_THAT(story(), HasSubstr("= \"gratis\" with"));
}

TEST_F(Instrumented, FindsAConstantThatAScriptCanDraw) {
  stop_at<Number>(rc::gen::just<Number>(0), [](const Number& amount) { return amount == 424'243; });
  test_.inputs = {scripted([](Script& script) {
    for (int left = *rc::gen::inRange(1, 20); left > 0; --left) {
      const Text key = *names();
      script.add<Text, Number>("in", {key, *rc::gen::inRange<Number>(100, 10'000'000)});
    }
  })};
  EXPECT_THAT(story(), HasSubstr("= 424243 with"));
}

TEST_F(Instrumented, NeverMakesAValueThatTheGeneratorCannot) {
  stop_at<Number>(rc::gen::map(rc::gen::inRange<Number>(0, 1000), [](Number n) { return 2 * n; }),
                  [](const Number& amount) { return amount == 777 || amount == 2000; });
  test_.runs = 200;
  const PropertyResult result = search(test_);
  EXPECT_EQ(result.failed, "") << result.report;
}

constexpr std::uint_least32_t line_of_sign = std::source_location::current().line() + 1;
Number sign_of(Number amount) {
  if (amount < 0) {
    return -1;
  }
  return amount == 0 ? 0 : 1;
}

TEST_F(Instrumented, AGreenReportNamesTheLinesThatNeverRan) {
  stop_at<Number>(rc::gen::inRange<Number>(0, 9),
                  [](const Number& amount) { return sign_of(amount) < 0; });
  test_.runs = 20;
  const Text report = search(test_).report;
  const auto line = [](std::uint_least32_t below) {
    return "instrumented_test.cpp:" + std::to_string(line_of_sign + below);
  };
  EXPECT_THAT(report, AllOf(HasSubstr("these lines never ran"), HasSubstr(line(2)),
                            Not(HasSubstr(line(1))), Not(HasSubstr(line(4)))));
}

// A static's first use takes another path, which a process must not carry from batch to batch.
TEST_F(Instrumented, TheNumberOfJobsChangesNothing) {
  stop_at<Text>(rc::gen::container<Text>(5, rc::gen::elementOf(Text("abcdefghijklmnopqrstuvwxyz"))),
                [](const Text& word) {
                  static const Text secret = "crypt";
                  return word == secret;
                });
  const auto from_the_story = [](const Text& report) { return report.substr(report.find("What")); };
  const Text alone = story();
  ::setenv("WEIR_JOBS", "3", 1);
  EXPECT_EQ(from_the_story(story()), from_the_story(alone));
}

}  // namespace
}  // namespace weir
