#include "payments.hpp"

#include <cstdint>
#include <string>
#include <vector>
#include <weir/json.hpp>
#include <weir/registry.hpp>
#include <weir/streams.hpp>

weir::Topology payment_totals() {
  const weir::Serde<std::int64_t> as_json = weir::json_serde<std::int64_t>();
  weir::StreamsBuilder builder;
  builder.stream<std::string, std::int64_t>("payments", {.value_serde = as_json})
      .group_by_key()
      .reduce([](std::int64_t total, std::int64_t cents) { return total + cents; },
              {.store = "paid"})
      .to_stream()
      .to("totals", {.value_serde = as_json});
  return builder.build();
}

weir::Config payment_settings() { return {{"processing.guarantee", "exactly_once_v2"}}; }

namespace {

// One run's input for `payments explore`.
std::vector<weir::InputRecord> random_payments(weir::Random& random) {
  std::vector<weir::InputRecord> payments(1 + random.below(30));
  for (weir::InputRecord& payment : payments) {
    payment.topic = "payments";
    payment.key = "c" + std::to_string(random.below(5));
    payment.value = std::to_string(random.between(1, 100));
  }
  return payments;
}

const weir::Registration registration({.name = "payments",
                                       .summary = "Adds up what each customer has paid",
                                       .topology = payment_totals,
                                       .inputs = random_payments,
                                       .config = payment_settings()});

}  // namespace
