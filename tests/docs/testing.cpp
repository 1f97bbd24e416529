// The manual's code that tests topologies and loops.
#include <gmock/gmock.h>

#include <weir/loop_property.hpp>
#include <weir/loop_registry.hpp>
#include <weir/matchers.hpp>
#include <weir/property.hpp>

#include "domain.hpp"

namespace manual::tests {

using testing::ElementsAre;

weir::Topology clicks();
weir::Topology clicks_v2();
weir::Topology totals();
weir::Topology orders_to_sales();
weir::Topology count_sales();
rc::Gen<Order> any_order();
rc::Gen<Payment> any_payment();

#include "drivers/tests-in-c-.inc"

#include "properties/property-tests.inc"

#include "properties/several-applications.inc"

void faults() {
#include "drivers/faults.inc"

#include "upgrades/the-upgrade-step.inc"
}

void several_applications() {
#include "drivers/several-applications.inc"
}

const auto script =
#include "properties/input.inc"
    ;

struct Ledger {
  void book(const std::string& payment);
  int times(const std::string& payment) const;
};

#include "consumers/porting-a-librdkafka-loop.inc"

#include "consumers/testing-it.inc"

void each_payment_is_booked_once(const weir::plain::ClusterView& cluster, Ledger& ledger);

#include "consumers/from-the-command-line.inc"

void on_kafka(const std::string& brokers, Ledger& ledger) {
#include "consumers/porting-a-librdkafka-loop-2.inc"
}

}  // namespace manual::tests
