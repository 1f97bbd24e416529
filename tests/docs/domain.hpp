// The types that the manual's examples take for granted.
#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <weir/json.hpp>
#include <weir/streams.hpp>

namespace manual {

using namespace std::chrono_literals;

struct Order {
  std::string id;
  std::string status;
  std::int64_t cents = 0;
  weir::Timestamp placed_at = 0;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Order, id, status, cents, placed_at)

struct Click {
  std::string page;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Click, page)

using Flight = Click;
using Payment = Click;
using Orders = weir::KStream<std::string, Order>;

}  // namespace manual
