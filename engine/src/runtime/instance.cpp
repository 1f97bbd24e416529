#include "runtime/instance.hpp"

#include <fmt/format.h>

#include <tuple>

#include "metrics/engine_metrics.hpp"
#include "weir/queries.hpp"

namespace weir {
namespace {

Shelves shelves_for(const Layout& layout) {
  Shelves shelves;
  for (const TaskId task : layout.tasks()) shelves.try_emplace(task);
  for (std::int32_t index = 0; index < std::ssize(layout.graph().subtopologies); ++index) {
    if (layout.subtopology({index, 0}).global) shelves.try_emplace({index, 0});
  }
  return shelves;
}

}  // namespace

std::string_view to_string(ApplicationState state) {
  constexpr auto names = std::to_array<std::string_view>(
      {"created", "rebalancing", "running", "stopping", "stopped", "failed"});
  return names.at(static_cast<std::size_t>(state));
}

Instance::Parts::Parts(const TopicSetup& setup, const Settings& settings,
                       std::span<const Ports> ports, Board& board, const std::string& name)
    : shelves(shelves_for(setup.layout())),
      tallies(settings.workers),
      globals(setup.layout(), ports[coordinator_strand], name, settings, shelves),
      depot(board),
      desk(setup.layout(), shelves, board, ports[coordinator_strand].clock, name),
      coordinator(setup, settings, ports[coordinator_strand], board, globals, tallies, name),
      restorer(setup.layout(), settings, ports[restorer_strand], board, depot, shelves, name) {
  for (std::size_t number = 0; number < settings.workers; ++number) {
    workers.emplace_back(number,
                         Worker::Shared{setup.layout(), settings, board, depot, globals, name},
                         ports[first_worker_strand + number], tallies[number]);
  }
}

Instance::Instance(Topology topology, Settings settings, std::vector<Ports> ports,
                   ApplicationState first_state)
    : settings_(std::move(settings)),
      ports_(std::move(ports)),
      name_(fmt::format("{}-{:016x}", settings_.application_id, ports_.front().entropy.next())),
      board_(ports_),
      setup_(std::move(topology), settings_, ports_.front().log, ports_.front().clock,
             ports_.front().logger),
      state_(first_state) {
  if (first_state == ApplicationState::rebalancing) setup_.never_give_up();
}

Strand* Instance::find(std::size_t strand) const {
  if (!set_up_) return nullptr;
  if (strand == coordinator_strand) return &parts_->coordinator;
  if (strand == restorer_strand) return &parts_->restorer;
  return &parts_->workers[strand - first_worker_strand];
}

Progress Instance::step(std::size_t strand) {
  Pulse& pulse = board_.pulses()[strand];
  const bool coordinates = strand == coordinator_strand;
  Strand* const stepped = find(strand);
  if (pulse.stopped || (stepped == nullptr && !coordinates)) return Progress::idle;

  if (coordinates) coordinating_since_ = ports_[strand].clock.steady();
  pulse.busy = true;
  Progress progress = Progress::worked;
  bool failed = false;
  try {
    progress = stepped != nullptr ? stepped->step() : set_up();
  } catch (...) {
    board_.fail();
    failed = true;
  }
  const bool stopped = failed || (stepped != nullptr ? stepped->stopped() : stop_requested_);
  ++pulse.steps;
  pulse.busy = progress == Progress::worked && !stopped;
  pulse.stopped = stopped;
  if (coordinates) {
    update_state();
    coordinating_since_ = never;
  } else if (stopped) {
    board_.wake(coordinator_strand);
  }
  return progress;
}

Progress Instance::set_up() {
  if (stop_requested_) return Progress::worked;
  if (!setup_.done()) return setup_.step();
  parts_ = std::make_unique<Parts>(setup_, settings_, ports_, board_, name_);
  set_up_ = true;
  board_.wake_all_but_coordinator();
  return Progress::worked;
}

void Instance::update_state() {
  ApplicationState next = state_;
  const bool sets_up_again =
      parts_ && parts_->coordinator.must_set_up_again() && !stop_requested_ && !error();
  if (sets_up_again) {
    next = ApplicationState::rebalancing;
  } else if (stopped(coordinator_strand)) {
    next = error() ? ApplicationState::failed : ApplicationState::stopped;
  } else if (parts_ && parts_->coordinator.stopping()) {
    next = ApplicationState::stopping;
  } else if (parts_) {
    next =
        parts_->coordinator.settled() ? ApplicationState::running : ApplicationState::rebalancing;
  }
  any_hangs_ = parts_ && parts_->coordinator.any_strand_hangs();
  enter(next);
  if (sets_up_again && stopped(coordinator_strand)) needs_successor_ = true;
}

void Instance::enter(ApplicationState next) {
  ApplicationState last = state_;
  if (last != next && !stopped() && state_.compare_exchange_strong(last, next))
    ports_.front().observer.state_changed(last, next);
}

void Instance::give_up() {
  board_.fail();
  if (GroupMember* member = board_.bulletin()->member) std::ignore = member->leave();
  enter(ApplicationState::failed);
}

Timestamp Instance::deadline(std::size_t strand) const {
  if (const Strand* found = find(strand)) return found->stopped() ? never : found->deadline();
  return strand == coordinator_strand ? setup_.deadline() : never;
}

bool Instance::waits(std::size_t strand) const {
  const Strand* found = find(strand);
  return found != nullptr && found->waits();
}

bool Instance::polls(std::size_t strand) const {
  const Strand* found = find(strand);
  return found != nullptr && found->polls();
}

bool Instance::request_commit(std::size_t strand) {
  return strand >= first_worker_strand && set_up_ &&
         parts_->workers[strand - first_worker_strand].request_commit();
}

void Instance::request_stop() {
  stop_requested_ = true;
  if (!parts_ || stopped()) return;
  parts_->coordinator.request_stop();
  update_state();
}

bool Instance::live() const {
  return state_ != ApplicationState::failed && !any_hangs_ &&
         ports_.front().clock.steady() < after(coordinating_since_, settings_.longest_step);
}

std::vector<Metric> Instance::metrics() const {
  std::vector<Metric> metrics;
  if (!set_up_) return metrics;
  for (auto& [task, shelf] : parts_->shelves)
    add_task_metrics(setup_.layout(), task, shelf, metrics);
  for (std::size_t worker = 0; worker < parts_->tallies.size(); ++worker)
    add_worker_metrics(worker, parts_->tallies[worker], metrics);
  return metrics;
}

detail::QuerySource& Instance::queries() const {
  if (set_up_ && !stopped()) return parts_->desk;
  throw StoreUnavailable(
      StoreUnavailable::Reason::not_running,
      stopped() ? "this instance has stopped" : "this instance is still starting");
}

std::vector<const OwnedTask*> Instance::tasks() const {
  std::vector<const OwnedTask*> open;
  if (!parts_) return open;
  for (const Worker& worker : parts_->workers) {
    for (const auto& [id, task] : worker.tasks().all()) open.push_back(task.get());
  }
  return open;
}

}  // namespace weir
