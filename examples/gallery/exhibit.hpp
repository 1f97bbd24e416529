// The gallery: mistakes that pass an ordinary test and fail in production, each with its fix.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>
#include <weir/events.hpp>
#include <weir/finished_run.hpp>
#include <weir/json.hpp>
#include <weir/registry.hpp>
#include <weir/streams.hpp>

namespace gallery {

using namespace std::chrono_literals;
using Text = std::string;
using Count = std::int64_t;

struct Exhibit {
  Text name;
  Text mistake;
  std::function<void(weir::StreamsBuilder&, bool fixed)> build;
  std::vector<weir::Events> inputs;
  // Exactly-once, unless this says otherwise.
  weir::Config config;
  // What the fixed one sets besides.
  weir::Config fixed_config;
  weir::Checks checks;
  std::map<Text, weir::ProducerKind> producers;
  // These three are as in a PropertyTest.
  std::function<void(const weir::FinishedRun&)> invariant;
  bool close_windows = false;
  weir::Duration final_wait{0};
  // For a mistake in an upgrade: the version that both the mistake and its fix replace.
  std::function<void(weir::StreamsBuilder&)> before;
};

// Registers NAME, NAME-mended and any NAME-before, with the same inputs and checks.
class Shown {
 public:
  explicit Shown(const Exhibit& exhibit);
};

// What Shown has registered under that name. Throws std::out_of_range if there is none.
const weir::RegisteredTopology& registered(std::string_view name);

struct Payment {
  Text customer;
  Count cents = 0;
  // Rises with each of the customer's payments.
  Count serial = 0;

  auto operator<=>(const Payment&) const = default;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Payment, customer, cents, serial)

// Keyed by customer, with a page as the value.
weir::Events visits(const weir::EventShape& shape = {});
// Keyed by an id that never comes again.
weir::Events payments(weir::EventShape shape = {});

}  // namespace gallery
