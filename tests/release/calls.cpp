// The two calls that the fixtures need and the weir command does not make.
#include <chrono>
#include <iostream>
#include <set>
#include <stdexcept>
#include <string>
#include <vector>
#include <weir/application.hpp>
#include <weir/loop_property.hpp>

#include "topology.hpp"

namespace {

namespace plain = weir::plain;
using Booked = std::set<std::string>;

// The mistake: it commits first, so a crash loses a payment.
void commit_then_book(plain::Process& process, const plain::Outside<Booked>& booked) {
  plain::Consumer consumer(
      process,
      {{"group.id", "ledger"}, {"enable.auto.commit", "false"}, {"auto.offset.reset", "earliest"}});
  consumer.subscribe({"payments"});
  while (!process.stopping()) {
    const std::vector<plain::Message> batch = consumer.poll(std::chrono::milliseconds(100));
    if (!batch.empty()) consumer.commit_async();
    for (const plain::Message& paid : batch) booked->insert(paid.value.value_or(""));
  }
  consumer.close();
}

void all_are_booked(const plain::ClusterView& cluster, Booked& booked) {
  for (const plain::Message& paid : cluster.messages("payments")) {
    const std::string payment = paid.value.value_or("");
    if (!booked.contains(payment)) throw std::runtime_error(payment + " is not booked");
  }
}

// Runs the failure that is saved in `folder`, or else finds one and saves it there.
void search_loop(const std::string& folder) {
  const weir::PropertyResult result =
      plain::search<Booked>({.services = {{"ledger", commit_then_book}},
                             .inputs = {{"payments"}},
                             .invariant = all_are_booked,
                             .folder = folder});
  std::cout << "failed: " << result.failed << ", runs: " << result.runs << "\n" << result.report;
}

}  // namespace

int main(int argc, char** argv) {
  const std::vector<std::string> arguments(argv + 1, argv + argc);
  if (arguments.size() == 2 && arguments[0] == "loop") {
    search_loop(arguments[1]);
  } else if (arguments.size() == 4 && arguments[0] == "advance") {
    weir::Application(pinned::every_store(),
                      {{"bootstrap.servers", arguments[1]}, {"application.id", arguments[2]}})
        .advance_stream_time(std::stoll(arguments[3]));
  } else {
    std::cerr << "usage: weir-pinned-calls loop FOLDER | advance BROKERS APPLICATION TIME\n";
    return 2;
  }
}
