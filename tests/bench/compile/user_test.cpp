// A user's test file: a join and a windowed aggregate, with an example and a property.
#include <gtest/gtest.h>

#include <chrono>
#include <cstdint>
#include <string>
#include <weir/matchers.hpp>
#include <weir/property.hpp>
#include <weir/streams.hpp>

namespace {

using namespace std::chrono_literals;

weir::Topology spending() {
  weir::StreamsBuilder builder;
  const auto prices = builder.table<std::string, std::int64_t>("prices");
  builder.stream<std::string, std::int64_t>("orders")
      .join(prices, [](std::int64_t amount, std::int64_t price) { return amount * price; })
      .group_by_key()
      .windowed_by(weir::tumbling(1min).grace(10s))
      .aggregate([] { return std::int64_t{0}; },
                 [](const std::string&, std::int64_t cost, std::int64_t sum) { return sum + cost; },
                 "spent")
      .to_stream()
      .to("spending");
  return builder.build();
}

TEST(Spending, IsSummedByMinute) {
  const weir::TopologyTestDriver driver(spending);
  driver.input<std::string, std::int64_t>("prices").pipe("tea", 3, 0s);
  driver.input<std::string, std::int64_t>("orders").pipe("tea", 2, 1s);

  const auto spent = driver.output<weir::Windowed<std::string>, std::int64_t>("spending");
  EXPECT_THAT(spent.read(),
              testing::ElementsAre(weir::IsRecord(weir::InWindow("tea", 0s, 1min), 6)));
}

TEST(Spending, SurvivesFaults) {
  const auto numbers = rc::gen::inRange<std::int64_t>(1, 100);
  weir::expect_holds({.topology = spending,
                      .inputs = {weir::events("prices", weir::names(), numbers),
                                 weir::events("orders", weir::names(), numbers)},
                      .config = {{"processing.guarantee", "exactly_once_v2"}}});
}

}  // namespace
