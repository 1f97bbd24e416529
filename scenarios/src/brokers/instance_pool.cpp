#include "brokers/instance_pool.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "brokers/instance/instance_main.hpp"
#include "kernel/interruption.hpp"
#include "production/system.hpp"

namespace weir::brokers {
namespace {

using faults::State;

constexpr Duration longest_step = std::chrono::minutes(2);
constexpr Duration signal_check_interval{100};

State state_of(const InstancePool::Member& member) {
  if (!member.process) return State::down;
  if (member.paused) return State::paused;
  return member.stopping ? State::stopping : State::running;
}

}  // namespace

void throw_if_interrupted() {
  if (kernel::Interruption::signal() != 0) throw Error("interrupted");
}

InstancePool::InstancePool(ScratchSpace& space, Launch launch, Duration session,
                           checkers::Judge& judge)
    : judge_(judge), space_(space), launch_(std::move(launch)), session_(session) {}

void InstancePool::start(int instance) {
  Member& member = members_[instance];
  member = {.has_run = true, .session_ends_at = member.session_ends_at, .armed = member.armed};
  launch_.number = instance;
  launch_.state_dir = disk_of(instance).string();
  launch_.command = command_for(member);
  member.process = std::make_unique<kernel::Child>(replay_instance_command);
  send_message(member.process->channel(), launch_);
}

void InstancePool::fail(const char* property, std::string message) {
  judge_.fail({property, "", std::move(message)});
  throw ReplayFailed();
}

void InstancePool::inject(const faults::Fault& fault) {
  require_fit(fault);
  Member& member = members_[fault.instance];
  const State to = fault.type().transition.to;
  if (fault.waits()) {
    member.armed.push_back(fault);
  } else if (to == State::down) {
    crash(fault.instance, fault.disk);
  } else if (to == State::paused) {
    member.process->freeze();
    note_paused(member);
  } else {
    member.stopping = true;
  }
  command(WorkerMode::held);
}

void InstancePool::thaw(int instance) {
  Member& member = members_[instance];
  member.paused = false;
  member.process->thaw();
  command(WorkerMode::held);
}

void InstancePool::command(WorkerMode mode, std::optional<StoreId> store_to_read) {
  throw_if_interrupted();
  ++command_.serial;
  command_.mode = mode;
  command_.store_to_read = store_to_read;
  for (const auto& [instance, member] : members_) {
    if (member.live()) send_message(member.process->channel(), command_for(member));
  }
  for (const auto& [instance, member] : members_) await_answer(instance);
}

std::vector<const InstancePool::Member*> InstancePool::live() const {
  std::vector<const Member*> found;
  for (const auto& [instance, member] : members_) {
    if (member.live()) found.push_back(&member);
  }
  return found;
}

void InstancePool::require_fit(const faults::Fault& fault) {
  const Member& member = members_[fault.instance];
  const std::string objection = faults::objection_to(fault, state_of(member), member.has_run);
  if (!objection.empty()) throw world::InvalidStep(objection);
}

InstanceCommand InstancePool::command_for(const Member& member) const {
  InstanceCommand next = command_;
  for (const faults::Fault& fault : member.armed)
    next.armed.push_back({fault.type().transition.to, fault.at, fault.step});
  next.stop = member.stopping;
  return next;
}

void InstancePool::await_answer(int instance) {
  Member& member = members_[instance];
  production::SystemClock clock;
  const Timestamp deadline = after(clock.steady(), longest_step);
  while (member.live() && member.status.serial != command_.serial) {
    throw_if_interrupted();
    kernel::Channel& channel = member.process->channel();
    if (std::optional<InstanceEvent> event =
            receive_message<InstanceEvent>(channel, signal_check_interval)) {
      take(instance, std::move(*event));
    } else if (channel.closed()) {
      member.process->kill();
      const kernel::Death death = member.process->death().value_or(kernel::Death());
      fail("crash", fmt::format("instance {} ended with {}", instance, death.cause));
    } else if (clock.steady() >= deadline) {
      fail("hang", fmt::format("instance {} has been in one step for {} ms", instance,
                               longest_step.count()));
    }
  }
}

void InstancePool::take(int instance, InstanceEvent event) {
  if (auto* status = std::get_if<InstanceStatus>(&event))
    members_[instance].status = std::move(*status);
  if (const auto* drops = std::get_if<DropsCommitted>(&event)) dropped_ += drops->count;
  if (const auto* drop = std::get_if<GlobalDrop>(&event)) global_drops_.insert(*drop);
  if (const auto* fired = std::get_if<FaultFired>(&event)) note_fired(instance, fired->step);
  if (const auto* ending = std::get_if<Ending>(&event)) note_ending(instance, *ending);
}

void InstancePool::note_fired(int instance, std::size_t step) {
  Member& member = members_[instance];
  const auto fired = std::ranges::find(member.armed, step, &faults::Fault::step);
  const faults::Fault fault = std::move(*fired);
  member.armed.erase(fired);
  if (fault.type().transition.to == State::down) {
    crash(instance, fault.disk);
  } else if (fault.type().transition.to == State::stopping) {
    member.stopping = true;
  } else if (member.process) {
    member.process->await_frozen();
    note_paused(member);
  }
}

void InstancePool::note_paused(Member& member) {
  member.paused = true;
  member.paused_in = member.status.generation;
  member.session_ends_at = after(now(), session_);
}

void InstancePool::note_ending(int instance, const Ending& ending) {
  using enum Ending::Kind;
  Member& member = members_[instance];
  member.process.reset();
  // As in the simulator: a freeze can use up a stop's time.
  if (ending.kind == clean || (ending.kind == shutdown_timeout && member.paused_in)) return;
  if (ending.kind == mismatch) throw TopologyError(ending.message);
  judge_.note_stop(fmt::format("instance {}", instance), ending.message,
                   ending.kind == buffer_full);
  if (judge_.failure()) throw ReplayFailed();
}

void InstancePool::crash(int instance, DiskFate disk) {
  Member& member = members_[instance];
  if (const std::unique_ptr<kernel::Child> process = std::move(member.process)) {
    if (!std::exchange(member.paused, false)) member.session_ends_at = after(now(), session_);
    process->kill();
    while (auto event = receive_message<InstanceEvent>(process->channel(), Duration(0)))
      take(instance, std::move(*event));
  }
  if (disk == DiskFate::lost) std::filesystem::remove_all(disk_of(instance));
}

std::filesystem::path InstancePool::disk_of(int instance) const {
  return space_.folder() / std::to_string(instance);
}

}  // namespace weir::brokers
