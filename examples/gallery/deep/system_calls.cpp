// No mistakes: these ask the system for the time or for random bytes, as right programs do. A
// search must pass them.
#include <sys/random.h>
#include <sys/time.h>

#include <chrono>
#include <ctime>
#include <iostream>
#include <random>

#include "parts.hpp"

namespace gallery {
namespace {

using Visits = weir::KStream<Text, Text>;

weir::RegisteredTopology on_visits(const Text& name, const Text& summary,
                                   void (*build)(const Visits&)) {
  const auto topology = [build] {
    weir::StreamsBuilder builder;
    build(builder.stream<Text, Text>("visits"));
    return builder.build();
  };
  return {.name = name,
          .summary = summary,
          .topology = topology,
          .inputs = weir::inputs_for(topology, {visits()})};
}

class AddTraceId : public weir::ValueProcessor<Text, Text> {
  void process(const Record& record, Context& context) override {
    weir::Headers headers(record.headers.begin(), record.headers.end());
    headers.push_back({"trace-id", std::to_string(random_())});
    context.forward(record.value, {.headers = headers});
  }
  std::random_device random_;
};

const weir::Registration trace_header(
    on_visits("trace-header", "Right: a random trace header on each record", [](const Visits& all) {
      all.process_values([] { return AddTraceId(); }).to("traced-visits");
    }));

void count_and_log(Count& count, const Text& page, PerKey<Count, Text, Count>::Context& context) {
  const auto start = std::chrono::steady_clock::now();
  context.forward(++count);
  const std::chrono::nanoseconds took = std::chrono::steady_clock::now() - start;
  std::cerr << std::chrono::system_clock::to_time_t(std::chrono::system_clock::now()) << " counted "
            << page << " in " << took.count() << " ns\n";
}

const weir::Registration timed_log(on_visits(
    "timed-log", "Right: logs the time, and how long its work took", [](const Visits& all) {
      per_key<Count, Count>(all, "counts", count_and_log).to("visit-counts");
    }));

nlohmann::json stamped(const Text& page) {
  timeval now{};
  gettimeofday(&now, nullptr);
  return {{"page", page},
          {"processed_s", std::time(nullptr)},
          {"processed_us", Count{now.tv_sec} * 1'000'000 + now.tv_usec}};
}

const weir::Registration processed_at(on_visits(
    "processed-at", "Right: stamps each output with the time of day", [](const Visits& all) {
      all.map_values([](const Text& page) { return stamped(page); }).to("stamped-visits");
    }));

void link_event(Text& last_id, const Text& page,
                PerKey<Text, Text, nlohmann::json>::Context& context) {
  std::uint64_t bits = 0;
  if (getrandom(&bits, sizeof bits, 0) != sizeof bits) throw weir::Error("getrandom failed");
  const Text id = std::to_string(bits);
  context.forward({{"id", id}, {"follows", last_id}, {"page", page}});
  last_id = id;
}

const weir::Registration event_id(on_visits(
    "event-id", "Right: a random id in each output and in a store", [](const Visits& all) {
      per_key<Text, nlohmann::json>(all, "last-ids", link_event).to("visit-events");
    }));

}  // namespace
}  // namespace gallery
