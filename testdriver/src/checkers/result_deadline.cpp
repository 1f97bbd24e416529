// No operator is asked what it holds back. Stream time is forced to where some input has been for
// the whole budget, and whatever comes out then was overdue.
#include <fmt/format.h>

#include <chrono>

#include "checkers/evidence/event_times.hpp"
#include "checkers/evidence/outputs.hpp"
#include "checkers/judge.hpp"

namespace weir::checkers {

void Judge::check_result_deadline(topologies::Application& application, const Checks& checks) {
  if (failure() || shut_down_ || application.upgraded() ||
      !asks_for(checks, Property::result_deadline))
    return;
  const Timestamp reached = latest_input_time(application);
  if (!application.any_live() || reached == no_timestamp) return;
  const Duration budget = checks.result_delay.value_or(std::chrono::minutes(1));
  application.world().advance(budget);
  application.world().settle();
  const std::size_t in_time = outputs_of(application).size();

  application.advance_stream_time(reached);
  application.world().settle();
  const std::vector<Output> outputs = outputs_of(application);
  if (outputs.size() == in_time) return;
  const auto& [sink, entry] = outputs[in_time];
  const std::string& label = application.journal().label;
  fail(Property::result_deadline, label + sink->topic,
       label + fmt::format(
                   "the result {} = {} was due once the input had reached time {}, but {} ms later "
                   "it is still not in topic '{}'",
                   print_(entry->record.key, sink->key->format()),
                   print_(entry->record.value, sink->value->format()), reached, budget.count(),
                   sink->topic));
}

}  // namespace weir::checkers
