#include "payments.hpp"

#include <gmock/gmock.h>

#include <cstdint>
#include <map>
#include <string>
#include <weir/matchers.hpp>
#include <weir/property.hpp>

TEST(Payments, AreAddedUp) {
  weir::TopologyTestDriver driver(payment_totals);
  const auto payments = driver.input<std::string, std::int64_t>("payments");
  const auto totals = driver.output<std::string, std::int64_t>("totals");

  payments.pipe("ada", 30);
  payments.pipe("ada", 12);

  EXPECT_THAT(totals.read(),
              testing::ElementsAre(weir::IsRecord("ada", 30), weir::IsRecord("ada", 42)));
}

void each_payment_counts_once(const weir::FinishedRun& run) {
  std::map<std::string, std::int64_t> expected;
  for (const auto& payment : run.input<std::string, std::int64_t>("payments")) {
    expected[payment.key.value_or("")] += payment.value.value_or(0);
  }
  EXPECT_EQ((run.table<std::string, std::int64_t>("totals")), expected);
}

TEST(Payments, SurviveFaults) {
  weir::expect_holds({
      .topology = payment_totals,
      .inputs = {weir::events("payments", weir::names("c"),
                              rc::gen::inRange<std::int64_t>(1, 100))},
      .config = payment_settings(),
      .invariant = each_payment_counts_once,
      .name = "payments",
  });
}
