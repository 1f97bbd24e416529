#include "topologies/applications.hpp"

#include <algorithm>
#include "journal/follower.hpp"

namespace weir::topologies {

Applications::Applications(world::World& world, const journal::RunLimits& limits)
    : world_(world), meter_(limits) {
  world.attach(*this);
}

Application& Applications::add(ApplicationOptions options) {
  Application& added = all_.emplace_back(*this, std::move(options));
  for (Application& each : all_) each.journal().label = size() > 1 ? each.id() + ": " : "";
  return added;
}

const Application* Applications::find(const std::string& id) const {
  const auto found = std::ranges::find(all_, id, &Application::id);
  return found == all_.end() ? nullptr : &*found;
}

const TopicLayout* Applications::topic(const std::string& name) const {
  for (const Application& each : all_) {
    if (const TopicLayout* found = each.topic(name)) return found;
  }
  return nullptr;
}

bool Applications::any_live() const { return std::ranges::any_of(all_, &Application::any_live); }

bool Applications::clock_makes_work() const {
  return std::ranges::any_of(all_, &Application::clock_makes_work);
}

std::vector<faults::Fault> Applications::armed() const {
  std::vector<faults::Fault> all;
  for (const Application& each : all_) {
    for (const auto& [number, host] : each.hosts())
      std::ranges::copy(host.armed(), std::back_inserter(all));
    std::ranges::copy(each.journal().effect_faults, std::back_inserter(all));
  }
  return all;
}

std::vector<faults::Fault> Applications::disarm() {
  std::vector<faults::Fault> all = armed();
  for (Application& each : all_) {
    for (auto& [number, host] : each.hosts()) host.disarm();
    each.journal().effect_faults.clear();
  }
  return all;
}

void Applications::on_input(const broker::Partition& log, bool aborted) {
  const Offset offset = log.high_watermark() - 1;
  if (!aborted) {
    const bool after_rest = std::exchange(at_rest_, false);
    for (Application& each : all_) {
      const TopicLayout* topic = each.topic(log.name().topic);
      if (size() == 1 || (topic != nullptr && (topic->read || topic->global)))
        each.journal().inputs.push_back({&log, offset, after_rest, world_.turns()});
    }
  }
  meter_.produced(log.at(offset).record.view());
}

// To its reader, another application's output is input from outside, once it can be read.
void Applications::pass_on_outputs(Application& reader) {
  journal::Journal& journal = reader.journal();
  for (const TopicLayout& input : reader.layout().topics()) {
    const broker::Topic* topic = world_.brokers().topics.find(input.name);
    if (topic == nullptr || input.role != TopicRole::external || !(input.read || input.global))
      continue;
    for (const broker::Partition& log : topic->partitions) {
      for (Offset& next = passed_on_[{journal.application, &log}]; next < log.last_stable_offset();
           ++next) {
        const broker::LogEntry& entry = log.at(next);
        if (entry.committed() && entry.tag != 0 && journal.attempt_that_wrote(entry) == 0)
          journal.inputs.push_back({&log, next, false, world_.turns()});
      }
    }
  }
}

void Applications::purge_expired() {
  for (Application& each : all_) {
    for (auto& [number, host] : each.hosts()) host.make_purge_due();
  }
}

void Applications::on_cluster_fault(const faults::Fault& fault) {
  const std::string words = faults::in_words(fault);
  for (Application& each : all_) each.journal().tell_follower(journal::Follower::brokers, words);
  // After a truncation, new records take the offsets of the lost ones, and must be passed on too.
  for (auto& [key, next] : passed_on_) next = std::min(next, key.second->high_watermark());
}

// Allows far more turns than a rebalance, a restore or a finite cycle takes, even if each byte of
// input became a record.
void Applications::begin_wait() {
  timeouts_waited_ = 0;
  std::uint64_t parts = 0;
  std::uint64_t per_byte = 0;
  for (const Application& each : all_) {
    parts += each.layout().tasks().size() + (each.hosts().size() * each.settings().workers);
    per_byte += 4 * each.layout().graph().nodes.size();
  }
  meter_.begin_wait(world_.turns(),
                    (200 * parts * parts) + world_.brokers().topics.records_written() +
                        (per_byte * static_cast<std::uint64_t>(world_.producer().bytes())));
}

void Applications::after_turn() {
  meter_.check(world_.turns());
  if (size() == 1) return;
  for (Application& each : all_) pass_on_outputs(each);
}

bool Applications::make_commits_due(bool at_random) {
  constexpr std::size_t turns_per_commit = 24;
  bool committing = false;
  for (Application& each : all_) {
    for (auto& [number, host] : each.hosts()) {
      if (host.instance() == nullptr) continue;
      if (!at_random || world_.scheduler().random().one_in(turns_per_commit))
        committing = host.make_commit_due() || committing;
    }
  }
  return committing;
}

bool Applications::waits_for_timeout() {
  if (!any_live()) return false;
  // With punctuations, waiting out a timeout takes turns in proportion, and that is no livelock.
  constexpr int most_timeouts = 200'000;
  if (const int waited = timeouts_waited_ + 1; waited < most_timeouts && clock_makes_work()) {
    begin_wait();
    timeouts_waited_ = waited;
  }
  return true;
}

}  // namespace weir::topologies
