// What the examples about orders share.
#pragma once

#include <cstdint>
#include <string>
#include <vector>
#include <weir/input.hpp>
#include <weir/json.hpp>
#include <weir/random.hpp>

namespace examples {

// In the topic "orders", keyed by the order's number.
struct Order {
  std::string customer;
  std::string product;
  std::int64_t cents = 0;
  // "placed", "paid" or "cancelled".
  std::string status;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Order, customer, product, cents, status)

// Of the customers "c0" to "c2" and the products "p0" to "p2". An order's number can come again.
std::vector<weir::InputRecord> random_orders(weir::Random& random);

}  // namespace examples
