// Sends paid and cancelled orders to topics of their own, and all others to a third.
#include <weir/registry.hpp>
#include <weir/streams.hpp>

#include "orders.hpp"

namespace examples {
namespace {

weir::Topology order_split() {
  weir::StreamsBuilder builder;
  const auto orders = builder.stream<std::string, Order>("orders").split("orders-");
  orders.branch([](const Order& order) { return order.status == "paid"; }, "paid")
      .to("paid-orders");
  orders.branch([](const Order& order) { return order.status == "cancelled"; }, "cancelled")
      .to("cancelled-orders");
  orders.default_branch("open").to("open-orders");
  return builder.build();
}

const weir::Registration order_split_registration({
    .name = "order-split",
    .summary = "Splits orders into paid, cancelled and open",
    .topology = order_split,
    .inputs = random_orders,
});

}  // namespace
}  // namespace examples
