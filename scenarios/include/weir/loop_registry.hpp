// Describes a test of poll loops. With a name, scenario files and the command line can refer to it:
//
//   const weir::plain::Registration ledger(weir::plain::PropertyTest<Ledger>{
//       .services = {{"ledger", book_payments}}, .inputs = {{"payments"}}, .name = "ledger"});
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "weir/loop_driver.hpp"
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
  // What saved files call it: its registered name, for `weir replay` to run them.
  std::string name;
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
  std::string name;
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
                test.folder,
                test.name};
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

void register_loops(LoopTest test);

}  // namespace detail

// Define these at namespace scope, in a file that is linked into the program itself. Its invariant
// can use EXPECT_* and RC_ASSERT if the program links weir::fuzz, and can always throw.
class Registration {
 public:
  template <class Store>
  explicit Registration(const PropertyTest<Store>& test) {
    detail::register_loops(detail::erased(test));
  }
};

}  // namespace weir::plain
