#pragma once

#include <span>

#include "choices/input.hpp"
#include "process/fault_set.hpp"
#include "process/trial_run.hpp"

namespace weir::searching {

// Feeds the input to the run, in order and in slices, with faults between and within them.
//
// Each schedule switches some kinds of fault off, since a bug that needs three of one kind in a row
// is rarely met when all kinds compete. Some switch them all off: most mistakes need none.
void play_fault_schedule(process::TrialRun& run, const choices::Input& input, choices::Tape& tape,
                         process::FaultSet without);
// The same on a new tape.
void play_fault_schedule(process::TrialRun& run, std::span<const InputRecord> records,
                         Random& random, process::FaultSet without = {});

// The part of a schedule that all workloads share. A subclass for each workload aims the faults.
class FaultSchedule {
 public:
  FaultSchedule(process::TrialRun& run, const choices::Input& input, choices::Tape& tape,
                process::FaultSet without);
  virtual ~FaultSchedule() = default;
  FaultSchedule(const FaultSchedule&) = delete;
  FaultSchedule& operator=(const FaultSchedule&) = delete;

  void play();

 protected:
  // Before the first input, and before each slice.
  virtual void begin() = 0;
  virtual void begin_slice() {}
  // The faults that have no effect on the current application.
  virtual process::FaultSet idle() const { return {}; }
  virtual void inject(const faults::FaultType& type) = 0;
  // Lets the workload run for a while.
  virtual void let_run() = 0;
  // Ends the faults that do not end by themselves, but for one in `left`.
  virtual void revive_but_for_one_in(std::size_t /*left*/) {}
  // Whether the world settles after the next step.
  virtual bool settles() = 0;
  // For the kinds that only some workloads have.
  virtual void interrupt(const choices::Interlude& /*interlude*/) {}
  virtual void upgrade() {}

  bool is_on(faults::Kind kind) const { return on_[index_of(kind)]; }
  // Whether the test allows it, even if this run has it switched off.
  bool is_allowed(faults::Kind kind) const { return !without_[index_of(kind)]; }
  // Picks the application that the next steps are for.
  void pick_application();
  void add(format::Action action) { run_.attempt({std::move(action), settles(), application_}); }
  void add_unsettled(format::Action action) {
    run_.attempt({std::move(action), false, application_});
  }
  void add_settled(format::Action action) { run_.attempt({std::move(action), true, application_}); }

  process::TrialRun& run_;
  // Reads the part of the tape that is for the current decision.
  Random random_{reader_};
  std::span<const InputRecord> records_;
  // How many of the records are in the log.
  std::size_t produced_ = 0;
  // The index of the application that the next steps are for.
  std::size_t application_ = 0;

 private:
  template <class Work>
  void decide_by(choices::Numbers& numbers, Work work);
  void play(choices::Slice& slice, std::size_t slices_left);
  void produce_up_to(std::size_t end);
  void play(choices::Interlude& interlude);
  choices::Interlude* interlude_after(std::size_t record);
  void draw_interludes();
  std::size_t draw_upgrade_point();
  void inject_any();

  std::span<const choices::Place> places_;
  choices::Tape& tape_;
  Random fresh_;
  choices::Reader reader_;
  process::FaultSet without_;
  process::FaultSet on_;
  // How many records the previous topology gets, at most.
  std::size_t upgrade_point_ = 0;
};

void play_topology_faults(process::TrialRun& run, const choices::Input& input, choices::Tape& tape,
                          process::FaultSet without);
void play_loop_faults(process::TrialRun& run, const choices::Input& input, choices::Tape& tape,
                      process::FaultSet without);

}  // namespace weir::searching
