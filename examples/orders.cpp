#include "orders.hpp"

#include <array>

namespace examples {

std::vector<weir::InputRecord> random_orders(weir::Random& random) {
  const auto id = [&](const char* prefix, std::size_t count) {
    return prefix + std::to_string(random.below(count));
  };
  std::vector<weir::InputRecord> records(5 + random.below(36));
  weir::Timestamp now = 0;
  for (weir::InputRecord& record : records) {
    now += random.between(0, 1000);
    const Order order{id("c", 3), id("p", 3), random.between(1, 9999),
                      random.pick(std::array{"placed", "paid", "cancelled"})};
    record = {"orders", id("o", 12), weir::default_serde<Order>().serialize(order), now};
  }
  return records;
}

}  // namespace examples
