#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "brokers/instance/messages.hpp"
#include "brokers/scratch_space.hpp"
#include "run/scenario_run.hpp"

namespace weir::brokers {

// Ends a replay whose judge has a failure.
class ReplayFailed : public std::exception {};

// Throws Error if SIGINT or SIGTERM has come.
void throw_if_interrupted();

// The processes of a replay's instances, and what has happened to them. A step that makes no sense
// in their state throws world::InvalidStep, and an instance that fails throws ReplayFailed.
class InstancePool {
 public:
  struct Member {
    bool live() const { return process && !paused; }

    // Null while the instance is down.
    std::unique_ptr<kernel::Child> process;
    bool has_run = false;
    bool paused = false;
    bool stopping = false;
    // The group's generation when the instance was last paused. It has rejoined once it is in a
    // later one.
    std::optional<std::int64_t> paused_in;
    // By the scenario's clock: when the session of its dead or frozen process runs out.
    Timestamp session_ends_at = 0;
    std::vector<faults::Fault> armed;
    // The instance's answer to the last command.
    InstanceStatus status;
  };

  // `launch` has what all instances share. `session` is the session timeout on the scenario's
  // clock.
  InstancePool(ScratchSpace& space, Launch launch, Duration session, checkers::Judge& judge);

  // The instance must be down.
  void start(int instance);
  // Gives the judge that failure, and throws ReplayFailed.
  [[noreturn]] void fail(const char* property, std::string message);
  void inject(const faults::Fault& fault);
  void thaw(int instance);

  // Sends a command to each live instance, and waits for each to answer, freeze or end.
  void command(WorkerMode mode, std::optional<StoreId> store_to_read = {});
  // The clock and the ends are sent with the next command.
  void set_clock(Timestamp now) { command_.wall_clock = now; }
  void set_ends(const ScratchSpace::Ends& ends) { command_.ends.assign(ends.begin(), ends.end()); }

  Timestamp now() const { return command_.wall_clock; }
  const Member& member(int instance) { return members_[instance]; }
  const std::map<int, Member>& members() const { return members_; }
  std::vector<const Member*> live() const;
  void require_fit(const faults::Fault& fault);

  std::int64_t dropped() const { return dropped_ + std::ssize(global_drops_); }

 private:
  InstanceCommand command_for(const Member& member) const;
  void await_answer(int instance);
  void take(int instance, InstanceEvent event);
  void note_fired(int instance, std::size_t step);
  void note_paused(Member& member);
  void note_ending(int instance, const Ending& ending);
  void crash(int instance, DiskFate disk);
  std::filesystem::path disk_of(int instance) const;

  checkers::Judge& judge_;
  ScratchSpace& space_;
  Launch launch_;
  Duration session_;
  InstanceCommand command_;
  std::map<int, Member> members_;
  std::int64_t dropped_ = 0;
  // A set, since every instance drops the same records of a global table.
  std::set<GlobalDrop> global_drops_;
};

}  // namespace weir::brokers
