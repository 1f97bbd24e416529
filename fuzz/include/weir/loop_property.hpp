// Property tests of poll loops, for GoogleTest:
//
//   TEST(Ledger, MissesNoPayment) {
//     weir::plain::expect_holds<Ledger>({
//         .services = {{"ledger", book_payments}},
//         .inputs = {{"payments"}},
//         .invariant = [](const weir::plain::ClusterView& cluster, Ledger& ledger) {
//           for (const auto& paid : cluster.messages("payments"))
//             EXPECT_TRUE(ledger.has(*paid.value));
//         },
//     });
//   }
//
// As for topologies, runs take place in child processes, and a failure is shrunk and saved.
#pragma once

#include <source_location>

#include "weir/loop_registry.hpp"
#include "weir/property_result.hpp"

namespace weir::plain {

namespace detail {
PropertyResult search(const LoopTest& test, const std::source_location& where);

}  // namespace detail

// For a test that expects to find something. `failed` is "invariant", "exception", "liveness",
// "deterministic", "crash" or "hang". Throws Error if the test itself is wrong.
template <class Store>
PropertyResult search(const PropertyTest<Store>& test,
                      std::source_location where = std::source_location::current()) {
  return detail::search(detail::erased(test), where);
}

// Adds a failure to the running test if the property does not hold.
template <class Store>
void expect_holds(const PropertyTest<Store>& test,
                  std::source_location where = std::source_location::current()) {
  weir::detail::expect_none_found([&] { return plain::search(test, where); }, where);
}

}  // namespace weir::plain
