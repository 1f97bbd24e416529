#include "journal/system_recorder.hpp"

#include <fmt/format.h>

#include <ctime>

#include "base/hash.hpp"
#include "kernel/heartbeat.hpp"
#include "operators/operator.hpp"

namespace weir::journal {
namespace {

// Each thread of each process gets other numbers, so work that is done again draws anew.
std::uint64_t next_seed(Journal& journal, const ProcessRecord& process) {
  StableHash seed;
  for (const std::uint64_t part :
       {process.seed, std::uint64_t{journal.application}, ++journal.threads})
    seed.add(part);
  return seed.value();
}

std::chrono::nanoseconds own_processor_time() {
  timespec used{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
  return std::chrono::seconds(used.tv_sec) + std::chrono::nanoseconds(used.tv_nsec);
}

}  // namespace

SystemRecorder::SystemRecorder(Journal& journal, const Graph& graph, ProcessRecord& process,
                               const RecordTracer* tracer)
    : VirtualSystem(process.clock, next_seed(journal, process), uptime_of(process.instance)),
      journal_(journal),
      graph_(graph),
      process_(process),
      tracer_(tracer) {}

std::int64_t SystemRecorder::answer(kernel::SystemCall call) {
  std::int64_t value = VirtualSystem::answer(call);
  if (process_.overrun) return value;
  const SystemUse use = use_of(call);
  if (journal_.varied && journal_.varied->only.value_or(use) == use)
    value = journal_.varied->variation.vary(call, value);
  ++journal_.system_calls;
  if (journal_.system_uses.insert(use).second) process_.trace.explain("{}", to_string(use));
  if (in_stand_in) return value;

  const SystemAnswer given{call_, node(), call, value};
  if (given.node && graph_.nodes[*given.node].kind == NodeKind::source) {
    decoded_[{decoding_for_, *given.node}].push_back(given);
  } else if (attempt_ != nullptr) {
    attempt_->system_answers.push_back(given);
  }
  return value;
}

void SystemRecorder::take_decoded(const TaskEvent& call) {
  if (call.kind != TaskEvent::Kind::consumed) return;
  const auto decoded = decoded_.extract({call.task, call.subject});
  if (decoded.empty()) return;
  for (SystemAnswer given : decoded.mapped()) {
    given.call_index = call_;
    attempt_->system_answers.push_back(given);
  }
}

void SystemRecorder::sleep(std::chrono::nanoseconds time) {
  VirtualSystem::sleep(time);
  // Nothing else gets a loop out that waits for what cannot happen while it runs.
  constexpr std::int64_t most_sleeps = 10'000;
  if (process_.overrun && ++sleeps_after_overrun_ > most_sleeps)
    throw operators::Runaway(*process_.overrun);
}

void SystemRecorder::pass(Duration time) {
  if (outside_nodes_ == SystemUse::Place::factory || process_.overrun) return;
  const Duration before = std::exchange(slept_, slept_ + time);
  const config::Settings& settings = process_.settings;
  const std::string who = use_of({}).who();
  if (before.count() == 0) process_.trace.explain("{} sleeps for {} ms", who, time.count());

  if (alarm_ && alarm_->interval && slept_ > *alarm_->interval) {
    process_.overrun = fmt::format(
        "the wall-clock punctuation of node '{}' outlasts its interval of {} ms, and so is always "
        "due: {} sleeps or waits for {} ms in it",
        graph_.nodes[alarm_->node].name, alarm_->interval->count(), who, slept_.count());
  } else if (slept_ > settings.longest_step) {
    process_.overrun = fmt::format(
        "{} sleeps or waits for {} ms in one call of its task, and max.poll.interval.ms is {}", who,
        slept_.count(), settings.longest_step.count());
  } else if (slept_ > settings.transaction_timeout && before <= settings.transaction_timeout) {
    process_.logger.write(
        Severity::warning,
        fmt::format("{} sleeps or waits in one call for longer than transaction.timeout.ms, {}",
                    who, settings.transaction_timeout.count()));
  }
  // Workers that are held by their alarms in turn would never all be at rest.
  if (!alarm_ && !process_.overrun) process_.spend(time);
}

void SystemRecorder::wall_alarm_fires(NodeId node, std::optional<Duration> interval) {
  alarm_ = {node, interval};
  if (!interval || kernel::patience().count() == 0) return;
  // Measuring costs a system call.
  constexpr std::int64_t firings_per_sample = 64;
  Punctuation& punctuation = punctuations_[{node, *interval}];
  if (++punctuation.firings % firings_per_sample == 2 || punctuation.overruns > 0)
    alarm_->began_at = own_processor_time();
}

// Computing takes no virtual time, so such a punctuation would fire on time for hours of real time.
void SystemRecorder::end_wall_alarm() {
  const WallAlarm alarm = std::exchange(alarm_, std::nullopt).value_or(WallAlarm());
  if (!alarm.began_at || !alarm.interval) return;
  const std::chrono::nanoseconds took = own_processor_time() - *alarm.began_at;
  Punctuation& punctuation = punctuations_.at({alarm.node, *alarm.interval});
  if (took <= *alarm.interval) {
    punctuation = {.firings = punctuation.firings};
    return;
  }
  punctuation.overrun_time += took;
  if (++punctuation.overruns < 3 || punctuation.overrun_time < kernel::patience()) return;
  kernel::give_up(
      fmt::format("the wall-clock punctuation of node '{}' outlasts its interval of {} ms, and so "
                  "is always due: it computes for longer each time",
                  graph_.nodes[alarm.node].name, alarm.interval->count()));
}

std::string_view SystemRecorder::caller() const {
  const std::optional<NodeId> running = node();
  return running ? std::string_view(graph_.nodes[*running].name) : std::string_view();
}

std::optional<NodeId> SystemRecorder::node() const {
  return tracer_ != nullptr ? tracer_->running_node() : std::nullopt;
}

SystemUse SystemRecorder::use_of(kernel::SystemCall call) const {
  return {node() ? SystemUse::Place::node : outside_nodes_, std::string(caller()), call};
}

}  // namespace weir::journal
