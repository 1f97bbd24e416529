// Each customer's total of paid orders. The orders are read as a table, so one that is changed,
// cancelled or deleted leaves the total again.
#include <functional>
#include <utility>
#include <weir/registry.hpp>
#include <weir/streams.hpp>

#include "orders.hpp"

namespace examples {
namespace {

weir::Topology order_totals() {
  weir::StreamsBuilder builder;
  builder.table<std::string, Order>("orders", {}, {.store = "orders"})
      .filter([](const Order& order) { return order.status == "paid"; })
      .group_by([](const Order& order) { return std::pair(order.customer, order.cents); })
      .reduce(std::plus<>(), std::minus<>(), {.store = "totals"})
      .to_stream()
      .to("order-totals");
  return builder.build();
}

const weir::Registration order_totals_registration({
    .name = "order-totals",
    .summary = "Each customer's total of paid orders",
    .topology = order_totals,
    .inputs = random_orders,
});

}  // namespace
}  // namespace examples
