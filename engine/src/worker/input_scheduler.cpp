#include "worker/input_scheduler.hpp"

#include <algorithm>

#include "base/time.hpp"

namespace weir::worker {

InputScheduler::InputScheduler(task::Task& task, TaskInputs& inputs, const TaskResources& worker)
    : task_(task),
      inputs_(inputs),
      layout_(worker.layout),
      survey_(worker.survey),
      clock_(worker.ports.clock),
      max_idle_(worker.settings.max_task_idle),
      next_advance_(task.committed_value("next-advance")),
      regroups_windows_(std::ranges::any_of(
          task.stores(), [](const auto& store) { return store->spec().regroups_windows; })) {
  const TimeOrder& order = layout_.order();
  const std::vector<NodeId>& sources = task.inputs();
  for (const NodeId source : sources) {
    Input& input = states_.emplace_back(Input{source});
    for (const NodeId other : sources)
      input.waits_for.push_back(other == source ||
                                (max_idle_.count() >= 0 && order.waits_for(source, other)));
  }
  const auto input_of = [&](NodeId source) {
    return static_cast<std::size_t>(std::ranges::find(sources, source) - sources.begin());
  };
  for (const LimitId id : task.limits()) {
    for (const NodeId mover : order.limits()[id].movers) {
      // A global table's source is no input.
      if (input_of(mover) < states_.size())
        states_[input_of(mover)].moves.push_back(limits_.size());
    }
    limits_.push_back({id, input_of(order.limits()[id].source)});
  }
  has_no_choice_ = sources.size() == 1 && limits_.empty() && !order.is_merged(sources.front());
}

void InputScheduler::start(Offset advances_end) {
  // An offset past the end is from an earlier topic of that name.
  if (next_advance_ > advances_end) next_advance_ = 0;
  // The last owner may have processed records that stream time has not caught up with.
  for (std::size_t input = 0; input < states_.size(); ++input) {
    for (const std::size_t limit : states_[input].moves)
      limits_[limit].finder.note(task_.partition_time(input), survey_.next());
  }
}

void InputScheduler::begin_batch() {
  waits_ = false;
  relies_on_surveys_ = false;
  wanted_survey_ = 0;
  held_back_by_.reset();
}

InputScheduler::Fed InputScheduler::feed_one(const shared::Advances& advances) {
  held_until_.reset();
  has_read_ = false;
  const shared::Advance* advance = find_next_advance(advances);
  if (has_no_choice_ && advance == nullptr && inputs_.queues(0) == nullptr) {
    has_read_ = inputs_.refill(0);
    states_[0].head = inputs_.head(0);
    if (!has_read_) return states_[0].head ? feed(0) : Fed::nothing;
  }
  const bool all_fetched = find_heads(advance);
  const auto is_before_advance = [&](const Input& input) {
    return !input.parked && !layout_.graph().nodes[input.source].repartition;
  };
  if (all_fetched && advance != nullptr && std::ranges::none_of(states_, is_before_advance)) {
    next_advance_ = advances.lower_bound(next_advance_)->first + 1;
    task_.request_advance(advance->time);
    return Fed::task;
  }

  // A parked input is read on only if the inputs that are still before the advance may wait for it.
  for (const bool parked : {false, true}) {
    while (const std::optional<std::size_t> input = all_fetched ? oldest(parked) : std::nullopt) {
      if (may_go(*input)) {
        return feed(*input);
      }
      if (has_read_) return Fed::reading;
      waits_ = true;
      for (Input& each : states_) each.blocked = each.blocked || each.waits_for[*input];
    }
    const auto is_stuck = [&](const Input& input) {
      return is_before_advance(input) && input.head && input.blocked;
    };
    if (advance == nullptr || std::ranges::none_of(states_, is_stuck)) break;
    for (Input& input : states_) {
      input.blocked = false;
      for (std::size_t other = 0; other < states_.size(); ++other)
        input.blocked =
            input.blocked || (input.waits_for[other] && is_before_advance(states_[other]));
    }
    if (max_idle_.count() < 0 || held_until_) break;
  }
  return has_read_ ? Fed::reading : Fed::nothing;
}

// False if an input has records on the way, and may have the oldest.
bool InputScheduler::find_heads(const shared::Advance* advance) {
  bool all_fetched = true;
  for (std::size_t i = 0; i < states_.size(); ++i) {
    Input& input = states_[i];
    has_read_ = inputs_.refill(i) || has_read_;
    input.parked = advance != nullptr && has_reached(i, *advance);
    input.blocked = false;
    input.head = inputs_.head(i);
    const bool caught_up = !input.head && inputs_.is_caught_up(i);
    // An input that stays idle costs one wait, not one for each record of the others.
    if (input.head ? input.head.record != nullptr : !caught_up && !inputs_.queues(i)) {
      input.awaited_until.reset();
    } else if (caught_up && max_idle_.count() > 0 && !input.awaited_until) {
      input.awaited_until = after(clock_.steady(), max_idle_);
    }
    if (!input.head && !caught_up && !input.parked && max_idle_.count() >= 0) all_fetched = false;
  }
  return all_fetched;
}

std::optional<std::size_t> InputScheduler::oldest(bool parked) const {
  std::optional<std::size_t> found;
  Timestamp first = never;
  for (std::size_t i = 0; i < states_.size(); ++i) {
    const Input& input = states_[i];
    if (!input.head || input.blocked || input.parked != parked) continue;
    const Timestamp time = inputs_.time_of(i, input.head);
    if (!found || time < first) {
      found = i;
      first = time;
    }
  }
  return found;
}

bool InputScheduler::may_go(std::size_t input) {
  const Input& state = states_[input];
  if (WriterQueues* queues = inputs_.queues(input)) {
    if (const std::optional<std::size_t> queue = queues->unread_unknown()) {
      has_read_ = inputs_.read_for(input, *queue) || has_read_;
      return false;
    }
  }
  Timestamp awaited_until = no_timestamp;
  for (std::size_t other = 0; other < states_.size(); ++other) {
    const Input& each = states_[other];
    if (!state.waits_for[other] || each.parked) continue;
    if (!has_nothing_older(input, other)) return false;
    if (!each.head && state.head.record != nullptr)
      awaited_until = std::max(awaited_until, each.awaited_until.value_or(no_timestamp));
  }
  if (awaited_until != no_timestamp && clock_.steady() < awaited_until) {
    held_until_ = awaited_until;
    return false;
  }
  return raise_limits_for_first_record(input);
}

// Whether `other` has nothing still to fetch that is older than the head of `input`.
bool InputScheduler::has_nothing_older(std::size_t input, std::size_t other) {
  const TimeOrder& order = layout_.order();
  const Input& state = states_[other];
  const bool merged = order.is_merged(state.source);
  if (!merged && (state.head || !order.is_verified(state.source))) return true;
  const TaskInputs::Head& head = states_[input].head;
  if (inputs_.time_of(input, head) < 0) return true;
  const SurveyNumber survey = inputs_.first_survey_after(input, head.offset);
  if (merged) {
    const WriterQueues* queues = inputs_.queues(other);
    return queues != nullptr &&
           ((other == input && queues->keeps_log_order()) || has_no_unknown_head(other, survey));
  }
  // A reader learns of new records only with a fetch, and that can be slow.
  relies_on_surveys_ = true;
  if (inputs_.processed_through(other) >= survey) return true;
  if (inputs_.surveyed_through(other) < survey) wanted_survey_ = std::max(wanted_survey_, survey);
  return false;
}

// What a writer has sent before is no guide, as its next backlog can begin at an earlier time.
bool InputScheduler::has_no_unknown_head(std::size_t input, SurveyNumber survey) {
  WriterQueues& queues = *inputs_.queues(input);
  if (const std::optional<std::size_t> queue = queues.unread_unknown()) {
    has_read_ = inputs_.read_for(input, *queue) || has_read_;
    return false;
  }
  std::optional<std::size_t> awaited;
  for (std::size_t writer = 0; writer < queues.writers(); ++writer) {
    if (!queues.is_empty(writer)) continue;
    const Offset next = queues.next_offset(writer);
    if (queues.ends_of(writer).passed_by(next) < survey) {
      if (!awaited || next < queues.next_offset(*awaited)) awaited = writer;
    } else {
      relies_on_surveys_ = true;
    }
  }
  if (awaited) await_writer(input, *awaited, survey);
  return !awaited;
}

void InputScheduler::await_writer(std::size_t input, std::size_t writer, SurveyNumber survey) {
  waits_ = true;
  WriterQueues& queues = *inputs_.queues(input);
  if (queues.is_empty(writer)) has_read_ = inputs_.read_for(input, writer) || has_read_;
  for (std::size_t each = 0; each < queues.writers(); ++each) {
    if (queues.ends_of(each).latest() >= survey || (each != writer && !queues.is_empty(each)))
      continue;
    wanted_survey_ = std::max(wanted_survey_, survey);
    if (each == writer && inputs_.last_survey() >= survey) {
      held_back_by_ =
          survey_.task_behind(states_[input].source, static_cast<std::int32_t>(writer), survey);
    }
  }
}

// Where nothing is on its way round a cycle, a record moves stream time at once, as it does in
// Kafka Streams. False until a survey has shown whether that is so.
bool InputScheduler::raise_limits_for_first_record(std::size_t input) {
  const Input& state = states_[input];
  if (state.moves.empty() || state.head.record == nullptr) return true;
  const Timestamp time = inputs_.time_of(input, state.head);
  for (const std::size_t index : state.moves) {
    const auto& [id, limited, finder] = limits_[index];
    if (is_unopened(limited) || layout_.order().carries_holds(states_[limited].source) ||
        time <= task_.time_limit(id) || finder.wanted() > task_.time_limit(id))
      continue;
    if (!brings_nothing_older(limited, input)) {
      if (limited == input) continue;
      if (inputs_.last_survey() <
          std::max(survey_.latest(), inputs_.first_survey_after(input, state.head.offset))) {
        wanted_survey_ = survey_.next();
        return false;
      }
      if (!is_drained(limited, input)) continue;
    }
    task_.set_time_limit(id, time);
  }
  return true;
}

bool InputScheduler::is_unopened(std::size_t input) const {
  return layout_.order().is_merged(states_[input].source) && inputs_.queues(input) == nullptr;
}

bool InputScheduler::brings_nothing_older(std::size_t input, std::size_t mover) const {
  return states_[mover].waits_for[input] && layout_.order().is_in_order(states_[input].source);
}

bool InputScheduler::is_drained(std::size_t limited, std::size_t mover) const {
  std::map<NodeId, Offset> processed;
  for (std::size_t input = 0; input < states_.size(); ++input) {
    if (brings_nothing_older(input, mover))
      processed[states_[input].source] = inputs_.next_offset(input);
  }
  const NodeId source = states_[limited].source;
  return inputs_.next_offset(limited) >= survey_.end_of(source, task_.id().partition) &&
         survey_.is_drained_upstream(source, task_.id(), processed);
}

InputScheduler::Fed InputScheduler::feed(std::size_t input) {
  Input& state = states_[input];
  const Timestamp time = inputs_.time_of(input, state.head);
  if (state.head.record != nullptr) task_.consume(input, *state.head.record);
  for (const std::size_t limit : state.moves) {
    if (state.head.record == nullptr && !regroups_windows_) break;
    limits_[limit].finder.note(time, inputs_.first_survey_after(input, state.head.offset));
  }
  if (time >= 0) {
    state.time = time_ = time;
    state.turn = ++turns_;
  }
  const bool lowered = !limits_.empty() && lower_limits_for_held(input);
  inputs_.pop(input);
  return lowered || state.head.record != nullptr ? Fed::task : Fed::reading;
}

// A writer that was quiet may now hold an older result than the limits have allowed for.
bool InputScheduler::lower_limits_for_held(std::size_t input) {
  WriterQueues* queues = inputs_.queues(input);
  const WriterQueues::Item* item = queues != nullptr ? queues->first() : nullptr;
  if (item == nullptr || !item->watermark) return false;
  const Timestamp held = item->watermark->held;
  bool lowered = false;
  for (const Limit& limit : limits_) {
    if (limit.input != input || held >= task_.time_limit(limit.id)) continue;
    task_.set_time_limit(limit.id, held);
    lowered = true;
  }
  return lowered;
}

InputScheduler::Fed InputScheduler::end_batch() {
  has_read_ = false;
  bool raised = false;
  for (std::size_t input = 0; input < states_.size(); ++input) {
    // The next records will need a survey too, and its answer can be on its way meanwhile.
    if (relies_on_surveys_ && inputs_.has_more_than_surveyed(input))
      wanted_survey_ = survey_.next();
  }
  for (Limit& limit : limits_) raised = raise_limit(limit) || raised;
  if (raised) return Fed::task;
  return has_read_ ? Fed::reading : Fed::nothing;
}

bool InputScheduler::raise_limit(Limit& limit) {
  const std::size_t input = limit.input;
  if (is_unopened(input)) return false;
  WriterQueues* queues = inputs_.queues(input);
  const TimeLimit::Finding finding =
      queues != nullptr
          ? limit.finder.find(*queues)
          : limit.finder.find(task_.partition_time(input), inputs_.processed_through(input));
  const bool rises = finding.limit > task_.time_limit(limit.id);
  if (rises) task_.set_time_limit(limit.id, finding.limit);
  if (finding.awaited && queues != nullptr) {
    await_writer(input, *finding.awaited, finding.survey);
  } else if (finding.awaited) {
    waits_ = true;
    if (inputs_.surveyed_through(input) < finding.survey)
      wanted_survey_ = std::max(wanted_survey_, finding.survey);
  }
  return rises;
}

operators::Watermark InputScheduler::watermark_for(NodeId sink) const {
  const std::vector<NodeId> sources = layout_.graph().sources_of(sink);
  std::vector<std::size_t> feeding;
  for (std::size_t input = 0; input < states_.size(); ++input) {
    if (std::ranges::count(sources, states_[input].source) > 0) feeding.push_back(input);
  }
  // The last item that was fed has waited for the older ones of those inputs that it waits for.
  const Input& last = states_[std::ranges::max(
      feeding, {}, [&](std::size_t input) { return states_[input].turn; })];
  const operators::Holding holding = task_.holding_before(sink);
  operators::Watermark watermark{.time = std::min(last.time, holding.last_timestamp)};
  for (const std::size_t input : feeding) {
    if (!last.waits_for[input]) watermark.time = std::min(watermark.time, states_[input].time);
  }
  watermark.complete = watermark.time;
  if (layout_.order().carries_holds(sink + 1)) {
    watermark.complete = std::min({watermark.time, holding.first_held, holding.first_possible});
    watermark.held = holding.first_held;
  }
  for (const std::size_t input : feeding) {
    if (layout_.order().is_in_order(states_[input].source)) continue;
    for (const Limit& limit : limits_) {
      if (limit.input == input && !layout_.order().limits()[limit.id].for_lookups)
        watermark.complete = std::min(watermark.complete, task_.time_limit(limit.id));
    }
    for (const auto& [writer, held] : inputs_.position(input).held)
      watermark.held = std::min(watermark.held, held);
  }
  return watermark;
}

// A task that reads only repartition topics hears of an advance through their markers.
const shared::Advance* InputScheduler::find_next_advance(const shared::Advances& advances) {
  for (auto next = advances.lower_bound(next_advance_); next != advances.end(); ++next) {
    for (std::size_t input = 0; input < states_.size(); ++input) {
      const TopicLayout& topic = inputs_.topic(input);
      const auto named = next->second.inputs.find(topic.name);
      if (named != next->second.inputs.end() && named->second.cluster_id == topic.cluster_id)
        return &next->second;
    }
    next_advance_ = next->first + 1;
  }
  return nullptr;
}

bool InputScheduler::has_reached(std::size_t input, const shared::Advance& advance) const {
  const TopicLayout& topic = inputs_.topic(input);
  if (topic.role != TopicRole::external || inputs_.is_verifying(input)) return false;
  const auto named = advance.inputs.find(topic.name);
  const auto partition = static_cast<std::size_t>(task_.id().partition);
  return named == advance.inputs.end() || named->second.cluster_id != topic.cluster_id ||
         partition >= named->second.ends.size() ||
         inputs_.next_offset(input) >= named->second.ends[partition];
}

}  // namespace weir::worker
