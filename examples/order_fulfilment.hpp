#pragma once

#include <set>
#include <string>
#include <vector>
#include <weir/aggregator.hpp>
#include <weir/input.hpp>
#include <weir/json.hpp>
#include <weir/random.hpp>
#include <weir/topology.hpp>

namespace examples {

// In the topic "order-events". Each service keys its records as it likes.
struct OrderEvent {
  std::string id;
  std::string order;
  // OrderCreated, PaymentApproved, PaymentRejected, InventoryReserved or ShipmentPrepared.
  std::string type;
  // Only in an OrderCreated.
  std::string product;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(OrderEvent, id, order, type, product)

struct Fulfilment {
  std::string product;
  // The types of its events.
  std::set<std::string> steps;

  bool operator==(const Fulfilment&) const = default;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Fulfilment, product, steps)

using FulfilmentSpec = weir::AggregatorSpec<OrderEvent, Fulfilment>;

FulfilmentSpec fulfilment_spec();
weir::Topology order_fulfilment(const FulfilmentSpec& spec);
// Orders that go well, fail or lack an event, shuffled, and with some events repeated.
std::vector<weir::InputRecord> random_order_events(weir::Random& random);

}  // namespace examples
