// Orders with the names of their customers and products. There are many customers, so they are
// partitioned, and the orders are moved to meet them. There are few products, so every instance has
// them all.
#include <optional>
#include <weir/registry.hpp>
#include <weir/streams.hpp>

#include "orders.hpp"

namespace examples {
namespace {

struct EnrichedOrder {
  std::string number;
  Order order;
  std::string customer_name;
  std::string product_name;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(EnrichedOrder, number, order, customer_name, product_name)

weir::Topology enriched_orders() {
  using Name = std::string;
  weir::StreamsBuilder builder;
  const auto customers = builder.table<std::string, Name>("customers", {}, {.store = "customers"});
  const auto products =
      builder.global_table<std::string, Name>("products", {}, {.store = "products"});

  builder.stream<std::string, Order>("orders")
      .map([](const std::string& number, const Order& order) {
        return std::pair(order.customer, EnrichedOrder{.number = number, .order = order});
      })
      // Left joins, because an order that is missing is worse than a name that is.
      .left_join(customers,
                 [](EnrichedOrder enriched, const std::optional<Name>& name) {
                   enriched.customer_name = name.value_or("unknown");
                   return enriched;
                 },
                 {.name = "by-customer"})
      .left_join(
          products, [](const EnrichedOrder& enriched) { return enriched.order.product; },
          [](EnrichedOrder enriched, const std::optional<Name>& name) {
            enriched.product_name = name.value_or("unknown");
            return enriched;
          })
      .to("enriched-orders");
  return builder.build();
}

std::vector<weir::InputRecord> random_orders_and_names(weir::Random& random) {
  std::vector<weir::InputRecord> records = random_orders(random);
  for (weir::InputRecord& record : records) {
    if (!random.one_in(3)) continue;
    const bool customer = random.one_in(2);
    record.topic = customer ? "customers" : "products";
    record.key = (customer ? "c" : "p") + std::to_string(random.below(3));
    record.value = "name " + std::to_string(random.below(9));
    if (random.one_in(6)) record.value.reset();
  }
  return records;
}

const weir::Registration enriched_orders_registration({
    .name = "enriched-orders",
    .summary = "Orders joined to a table of customers and a global table of products",
    .topology = enriched_orders,
    .inputs = random_orders_and_names,
});

}  // namespace
}  // namespace examples
