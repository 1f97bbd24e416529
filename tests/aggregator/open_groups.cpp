#include "aggregator/open_groups.hpp"

#include "weir/aggregator.hpp"
#include "weir/streams.hpp"

namespace weir::testing_support {
namespace {

constexpr Offset records_per_commit = 1000;

Topology timing_out(TimeDomain clock, Duration after) {
  StreamsBuilder builder;
  aggregator(builder.stream<std::string, std::string>("in"),
             AggregatorSpec<std::string, std::string>{
                 .name = "groups",
                 .combine = [](std::string& all, const std::string& one) { all += one; },
                 .timeout = {after, Since::first_event, clock},
                 .retention = {std::chrono::days(1), clock}})
      .timeouts()
      .map_values([](const Aggregated<std::string>& result) { return result.value; })
      .to("out");
  return builder.build();
}

}  // namespace

OpenGroups::OpenGroups(Database& disk, TimeDomain clock, std::int64_t groups)
    : lone_(timing_out(clock, Duration(groups)), {{"in", 1}, {"out", 1}}, disk) {
  for (std::int64_t group = 0; group < 2 * groups; ++group) turn_over();
}

void OpenGroups::check() {
  if (lone_.task().first_due_after_backlog() > lone_.now) return;
  if (const auto alarm = lone_.task().next_alarm(lone_.now))
    lone_.task().fire(alarm->node, alarm->alarm, lone_.now);
}

void OpenGroups::turn_over() {
  add(++lone_.now);
  check();
}

void OpenGroups::add_ancient() { add(0); }

void OpenGroups::add(Timestamp timestamp) {
  // Scattered, as ids are.
  const std::string key = std::to_string(static_cast<std::uint64_t>(offset_) * 0x9e3779b97f4a7c15);
  lone_.task().consume(0, Record{key, "event", timestamp}.view(offset_));
  if (++offset_ % records_per_commit == 0) lone_.commit();
}

}  // namespace weir::testing_support
