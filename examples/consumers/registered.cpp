// Two of the loops, for `weir explore --loops NAME` and for scenario files.
#include <set>
#include <stdexcept>

#include "consumers/loops.hpp"
#include "weir/loop_registry.hpp"

namespace weir::examples {
namespace {

struct Books : Ledger {
  void book(const std::string& payment) override { booked.insert(payment); }
  void book_once(const std::string& /*key*/, const std::string& payment) override { book(payment); }

  std::set<std::string> booked;
};

plain::PropertyTest<Books> loses_no_payment(const std::string& name,
                                            decltype(process_then_commit)* loop) {
  return {.services = {{name,
                        [loop](plain::Process& process, const plain::Outside<Books>& books) {
                          loop(process, books, {});
                        }}},
          .inputs = {{"payments"}},
          .invariant =
              [](const plain::ClusterView& cluster, Books& books) {
                for (const plain::Message& paid : cluster.messages("payments")) {
                  if (!books.booked.contains(paid.value.value_or("")))
                    throw std::runtime_error(paid.value.value_or("null") + " is not booked");
                }
              },
          .name = name};
}

const plain::Registration right(loses_no_payment("ledger", process_then_commit));
// The search finds the payment that this one loses.
const plain::Registration wrong(loses_no_payment("hasty-ledger", commit_then_process));

}  // namespace
}  // namespace weir::examples
