#pragma once

#include <span>

#include "process/fault_set.hpp"
#include "process/trial_run.hpp"
#include "weir/random.hpp"

namespace weir::searching {

// Feeds `records` to the run, in order and in slices, with faults between and within them.
//
// Each schedule switches some kinds of fault off, since a bug that needs three of one kind in a row
// is rarely met when all kinds compete. Some switch them all off: most mistakes need none.
void play_fault_schedule(process::TrialRun& run, std::span<const InputRecord> records,
                         Random& random, process::FaultSet without = {});

// The part of a schedule that all workloads share. A subclass for each workload aims the faults.
class FaultSchedule {
 public:
  FaultSchedule(process::TrialRun& run, std::span<const InputRecord> records, Random& random,
                process::FaultSet without);
  virtual ~FaultSchedule() = default;

  void play();

 protected:
  // Before the first input.
  virtual void begin() = 0;
  // The faults that have no effect on the current application.
  virtual process::FaultSet idle() const { return {}; }
  virtual void inject(const faults::FaultType& type) = 0;
  // Lets the workload run for a while.
  virtual void let_run() = 0;
  // Ends the faults that do not end by themselves, but for one in `left`.
  virtual void revive_but_for_one_in(std::size_t /*left*/) {}
  // Whether the world settles after the next step.
  virtual bool settles() = 0;

  bool is_on(faults::Kind kind) const { return on_[index_of(kind)]; }
  // Picks the application that the next steps are for.
  void pick_application();
  void add(format::Action action) { run_.attempt({std::move(action), settles(), application_}); }
  void add_unsettled(format::Action action) {
    run_.attempt({std::move(action), false, application_});
  }

  process::TrialRun& run_;
  Random& random_;
  std::span<const InputRecord> records_;
  // How many of the records are in the log.
  std::size_t produced_ = 0;
  // The index of the application that the next steps are for.
  std::size_t application_ = 0;

 private:
  void inject_any();

  process::FaultSet on_;
};

void play_topology_faults(process::TrialRun& run, std::span<const InputRecord> records,
                          Random& random, process::FaultSet without);
void play_loop_faults(process::TrialRun& run, std::span<const InputRecord> records, Random& random,
                      process::FaultSet without);

}  // namespace weir::searching
