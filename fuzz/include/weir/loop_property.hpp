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

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <source_location>
#include <string>
#include <vector>

#include "weir/loop_driver.hpp"
#include "weir/property_result.hpp"
#include "weir/random.hpp"

namespace weir::plain {

struct Input {
  std::string topic;
  // Makes each record but for its topic; `number` counts from 0 in each run. By default the key is
  // one of a few, and the value is the topic's name and the number: "payments-7".
  std::function<InputRecord(std::int64_t number, Random& random)> make;
  int most_records = 30;
  // Whether its producer may send a record twice.
  bool duplicates = false;
};

// Each run has a new Store, made without arguments, which no crash harms.
template <class Store>
struct PropertyTest {
  struct Service {
    std::string name;
    std::function<void(Process&, Outside<Store>)> loop;
    // By default, from 1 to 4.
    std::optional<int> instances;
  };

  std::vector<Service> services;
  std::vector<Input> inputs;
  // Called when all faults are over and the loops have stopped. It fails by EXPECT_*, ASSERT_*,
  // RC_ASSERT or an exception.
  std::function<void(const ClusterView&, Store&)> invariant;

  // The other topics, and inputs that are not to have from 1 to 4 partitions.
  std::map<std::string, std::int32_t> partitions;
  // Groups that have run before: they start with offset 0 committed for every input.
  std::vector<std::string> known_groups;
  // Whether a whole service may be away for longer than the brokers keep its offsets.
  bool absences = false;
  // Faults to leave out, by their names in Fault::Kind.
  std::vector<std::string> without;

  // These three are as in weir::PropertyTest, and so are the environment's variables.
  std::int64_t runs = 500;
  std::uint64_t seed = 0;
  std::string folder;
};

namespace detail {

// A test without its Store's type.
struct LoopTest {
  struct Service {
    std::string name;
    std::function<void(Process&, void* store)> loop;
    std::optional<int> instances;
  };

  std::function<std::shared_ptr<void>()> make_store;
  std::vector<Service> services;
  std::function<void(const ClusterView&, void* store)> invariant;
  std::vector<Input> inputs;
  std::map<std::string, std::int32_t> partitions;
  std::vector<std::string> known_groups;
  bool absences = false;
  std::vector<std::string> without;
  std::int64_t runs = 0;
  std::uint64_t seed = 0;
  std::string folder;
};

template <class Store>
LoopTest erased(const PropertyTest<Store>& test) {
  LoopTest bare{[] { return std::make_shared<Store>(); },
                {},
                {},
                test.inputs,
                test.partitions,
                test.known_groups,
                test.absences,
                test.without,
                test.runs,
                test.seed,
                test.folder};
  for (const auto& service : test.services) {
    bare.services.push_back({service.name, {}, service.instances});
    if (!service.loop) continue;
    bare.services.back().loop = [loop = service.loop](Process& process, void* store) {
      loop(process, process.outside(*static_cast<Store*>(store)));
    };
  }
  if (test.invariant) {
    bare.invariant = [invariant = test.invariant](const ClusterView& cluster, void* store) {
      invariant(cluster, *static_cast<Store*>(store));
    };
  }
  return bare;
}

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
