// Results that depend on what Kafka does not promise: the order between partitions, and when a
// cache is flushed.
#include <algorithm>
#include <tuple>

#include "exhibit.hpp"

namespace gallery {
namespace {

const weir::Checks in_any_order{.require = {weir::Property::order_independent}};

weir::KGroupedStream<Text, Payment> payments_by_customer(weir::StreamsBuilder& builder) {
  return builder.stream<Text, Payment>("payments")
      .group_by([](const Payment& payment) { return payment.customer; }, {.name = "by-customer"});
}

const Shown cached_distinct({
    .name = "cached-distinct",
    .mistake = "A 'distinct' built on seeing every update of a table",
    .build =
        [](weir::StreamsBuilder& builder, bool fixed) {
          builder.stream<Text, Text>("visits")
              .group_by_key()
              .count({.store = "visit-counts", .cached = !fixed})
              .to_stream()
              .filter([](Count count) { return count == 1; })
              .to("new-customers");
        },
    .inputs = {visits()},
    .checks = in_any_order,
});

const Shown latest_wins({
    .name = "latest-wins",
    .mistake = "'Latest wins' after a repartition",
    .build =
        [](weir::StreamsBuilder& builder, bool fixed) {
          payments_by_customer(builder)
              .reduce(
                  [fixed](const Payment& held, const Payment& arrived) {
                    const bool outdated =
                        std::tie(arrived.serial, arrived.cents) < std::tie(held.serial, held.cents);
                    return fixed && outdated ? held : arrived;
                  },
                  "latest")
              .to_stream()
              .to("latest-payments");
        },
    .inputs = {weir::scripted([](weir::Script& script) {
      const Count count = *rc::gen::inRange<Count>(2, 40);
      for (Count serial = 0; serial < count; ++serial) {
        const Text customer = *rc::gen::element<Text>("ada", "bob", "cy");
        const Count cents = *rc::gen::inRange<Count>(1, 1000);
        script.add<Text, Payment>(
            "payments", {"p" + std::to_string(serial), Payment{customer, cents, serial}, serial});
      }
    })},
    .checks = in_any_order,
});

const Shown overtaken_table({
    .name = "overtaken-table",
    .mistake = "A stream overtakes its table",
    .build =
        [](weir::StreamsBuilder& builder, bool fixed) {
          const auto customers = builder.table<Text, Text>("customers", {}, {.store = "customers"});
          const auto plans = builder.stream<Text, Text>("plans");
          const auto welcome = [](const Text& plan, const Text& name) {
            return name + ": " + plan;
          };
          (fixed ? plans.to_table({.store = "plans"}).join(customers, welcome).to_stream()
                 : plans.join(customers, welcome))
              .to("welcomes");
        },
    // A customer always exists before choosing a plan.
    .inputs = {weir::scripted([](weir::Script& script) {
      const int count = *rc::gen::inRange(1, 20);
      for (int number = 0; number < count; ++number) {
        const Text id = "c" + std::to_string(number);
        script.add<Text, Text>("customers", {id, *weir::names("name"), 10 * number});
        script.add<Text, Text>("plans", {id, *weir::names("plan"), 10 * number + 1});
      }
    })},
    .checks = in_any_order,
});

}  // namespace
}  // namespace gallery
