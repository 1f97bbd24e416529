#include "brokers/fleet.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "kernel/interruption.hpp"
#include "production/system.hpp"

namespace weir::brokers {
namespace {

using Kind = faults::Kind;

constexpr Duration longest_step = std::chrono::minutes(2);
constexpr Duration look_for_signals{100};

std::string_view in_words(const Fleet::Member& member) {
  if (!member.process) return "not running";
  if (member.paused) return "paused";
  return member.stopping ? "stopping" : "running";
}

}  // namespace

void throw_if_interrupted() {
  if (kernel::Interruption::signal() != 0) throw Error("interrupted");
}

Fleet::Fleet(ScratchSpace& space, Launch launch, Duration session)
    : space_(space), launch_(std::move(launch)), session_(session) {}

void Fleet::start(int instance) {
  Member& member = members_[instance];
  require(!member.process, instance, "start");
  member = {.has_run = true, .session_ends_at = member.session_ends_at, .armed = member.armed};
  launch_.number = instance;
  launch_.state_dir = disk_of(instance).string();
  launch_.orders = orders_for(member);
  member.process = std::make_unique<InstanceProcess>(launch_);
}

void Fleet::inject(int instance, const faults::Fault& fault) {
  Member& member = members_[instance];
  if (fault.waits()) {
    member.armed.push_back(fault);
  } else if (fault.kind == Kind::crash) {
    // An instance that is down already can still lose its disk.
    require(member.process || (member.has_run && fault.disk != DiskFate::kept), instance, "crash");
    crash(instance, fault.disk);
  } else if (fault.kind == Kind::pause) {
    require(member.live(), instance, "be paused");
    member.process->freeze();
    note_paused(member);
  } else {
    require(member.live() && !member.stopping, instance, "stop");
    member.stopping = true;
  }
  command(Pace::held);
}

void Fleet::thaw(int instance) {
  Member& member = members_[instance];
  member.paused = false;
  member.process->thaw();
  command(Pace::held);
}

void Fleet::command(Pace pace, std::optional<StoreId> store_to_read) {
  throw_if_interrupted();
  ++orders_.serial;
  orders_.pace = pace;
  orders_.store_to_read = store_to_read;
  for (const auto& [instance, member] : members_) {
    if (member.live()) member.process->channel().send(orders_for(member));
  }
  for (const auto& [instance, member] : members_) await_answer(instance);
}

void Fleet::set_ends(const ScratchSpace::Ends& ends) {
  orders_.ends.clear();
  orders_.ends.reserve(ends.size());
  for (const auto& [partition, end] : ends)
    orders_.ends.push_back({partition.topic, partition.partition, end});
}

std::vector<const Fleet::Member*> Fleet::live() const {
  std::vector<const Member*> found;
  for (const auto& [instance, member] : members_) {
    if (member.live()) found.push_back(&member);
  }
  return found;
}

void Fleet::require(bool allowed, int instance, std::string_view verb) {
  if (allowed) return;
  throw world::InvalidStep(
      fmt::format("instance {} cannot {}: it is {}", instance, verb, in_words(members_[instance])));
}

Orders Fleet::orders_for(const Member& member) const {
  Orders orders = orders_;
  orders.armed = member.armed;
  orders.stop = member.stopping;
  return orders;
}

void Fleet::await_answer(int instance) {
  Member& member = members_[instance];
  production::SystemClock clock;
  const Timestamp give_up_at = after(clock.steady(), longest_step);
  while (member.live() && member.status.serial != orders_.serial) {
    throw_if_interrupted();
    Channel& channel = member.process->channel();
    if (std::optional<Notice> notice = channel.receive<Notice>(look_for_signals)) {
      take(instance, std::move(*notice));
    } else if (channel.closed()) {
      throw ReplayFailure(
          "crash", fmt::format("instance {} ended with {}", instance, member.process->kill()));
    } else if (clock.steady() >= give_up_at) {
      throw ReplayFailure("hang", fmt::format("instance {} has been in one step for {} ms",
                                              instance, longest_step.count()));
    }
  }
}

void Fleet::take(int instance, Notice notice) {
  if (auto* status = std::get_if<InstanceStatus>(&notice))
    members_[instance].status = std::move(*status);
  if (const auto* drops = std::get_if<DropsCommitted>(&notice)) dropped_ += drops->count;
  if (const auto* drop = std::get_if<GlobalDrop>(&notice)) global_drops_.insert(*drop);
  if (const auto* fired = std::get_if<FaultFired>(&notice)) note_fired(instance, fired->label);
  if (const auto* ending = std::get_if<Ending>(&notice)) note_ending(instance, *ending);
}

void Fleet::note_fired(int instance, std::size_t label) {
  Member& member = members_[instance];
  const auto fired = std::ranges::find(member.armed, label, &faults::Fault::label);
  const faults::Fault fault = *fired;
  member.armed.erase(fired);
  if (fault.kind == Kind::crash) {
    crash(instance, fault.disk);
  } else if (fault.kind == Kind::stop) {
    member.stopping = true;
  } else if (member.process) {
    member.process->await_frozen();
    note_paused(member);
  }
}

void Fleet::note_paused(Member& member) {
  member.paused = true;
  member.paused_in = member.status.generation;
  member.session_ends_at = after(now(), session_);
}

void Fleet::note_ending(int instance, const Ending& ending) {
  using enum Ending::Kind;
  Member& member = members_[instance];
  member.process.reset();
  // As in the simulator: a freeze can use up a stop's time.
  if (ending.kind == clean || (ending.kind == shutdown_timeout && member.paused_in)) return;
  if (ending.kind == mismatch) throw TopologyError(ending.message);
  if (ending.kind != buffer_full) {
    throw ReplayFailure("liveness",
                        fmt::format("instance {} stopped: {}", instance, ending.message));
  }
  // The topology asked for this.
  warnings_ = {"an instance shut down: " + ending.message};
}

void Fleet::crash(int instance, DiskFate disk) {
  Member& member = members_[instance];
  if (const std::unique_ptr<InstanceProcess> process = std::move(member.process)) {
    if (!std::exchange(member.paused, false)) member.session_ends_at = after(now(), session_);
    process->kill();
    while (std::optional<Notice> notice = process->channel().receive<Notice>(Duration(0)))
      take(instance, std::move(*notice));
  }
  if (disk == DiskFate::lost) std::filesystem::remove_all(disk_of(instance));
}

std::filesystem::path Fleet::disk_of(int instance) const {
  return space_.folder() / std::to_string(instance);
}

}  // namespace weir::brokers
