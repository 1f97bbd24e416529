// One result for each order: fulfilled, failed, or as far as it has got after ten minutes.
#include "order_fulfilment.hpp"

#include <chrono>
#include <optional>
#include <utility>
#include <weir/registry.hpp>
#include <weir/streams.hpp>

namespace examples {

using namespace std::chrono_literals;

FulfilmentSpec fulfilment_spec() {
  using When = weir::Condition<Fulfilment>;
  const When is_download =
      When::holds([](const Fulfilment& order) { return order.product == "e-book"; });
  return {
      .name = "fulfilment",
      .combine =
          [](Fulfilment& order, const OrderEvent& event) {
            order.steps.insert(event.type);
            if (event.type == "OrderCreated") order.product = event.product;
          },
      .event_id = &OrderEvent::id,
      .event_type = &OrderEvent::type,
      .complete_when = When::all_of({"OrderCreated", "PaymentApproved", "InventoryReserved"}) &&
                       (is_download || When::marker("ShipmentPrepared")),
      .fail_when = When::marker("PaymentRejected"),
      // A customer is waiting, whether or not other orders come in.
      .timeout = {10min, weir::Since::first_event, weir::TimeDomain::wall_clock},
      // As long as Kafka keeps the input by default, so that all of it can be read again.
      .retention = {std::chrono::days(7), weir::TimeDomain::wall_clock},
      .stragglers = weir::Stragglers::correct,
      .max_events = 100,
  };
}

weir::Topology order_fulfilment(const FulfilmentSpec& spec) {
  const auto order_of = [](const OrderEvent& event) {
    return event.order.empty() ? std::nullopt : std::optional(event.order);
  };
  weir::StreamsBuilder builder;
  const auto results =
      weir::aggregator(builder.stream<std::string, OrderEvent>("order-events"), order_of, spec);
  results.updates().to("order-updates");
  results.finalized().to("orders-finalized");
  results.timeouts().to("order-timeouts");
  results.corrections().to("order-corrections");
  return builder.build();
}

std::vector<weir::InputRecord> random_order_events(weir::Random& random) {
  std::vector<weir::InputRecord> records;
  for (std::size_t orders = 2 + random.below(5); orders > 0; --orders) {
    const std::string order = "o" + std::to_string(orders);
    const bool is_download = random.one_in(2);
    std::vector<std::string> types{"OrderCreated", "InventoryReserved"};
    types.emplace_back(random.one_in(5) ? "PaymentRejected" : "PaymentApproved");
    if (!is_download || random.one_in(4)) types.emplace_back("ShipmentPrepared");
    for (const std::string& type : types) {
      if (random.one_in(8)) continue;
      OrderEvent event{order + "-", order, type};
      event.id += type;
      if (type == "OrderCreated") event.product = is_download ? "e-book" : "lamp";
      do {
        const auto place = static_cast<std::ptrdiff_t>(random.below(records.size() + 1));
        records.insert(records.begin() + place,
                       {"order-events", event.id, nlohmann::json(event).dump()});
      } while (random.one_in(6));
    }
  }
  return records;
}

namespace {

const weir::Registration order_fulfilment_registration({
    .name = "order-fulfilment",
    .summary = "One result for each order: fulfilled, failed, or partial after ten minutes",
    .topology = [] { return order_fulfilment(fulfilment_spec()); },
    .inputs = random_order_events,
});

}  // namespace
}  // namespace examples
