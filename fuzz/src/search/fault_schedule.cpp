#include "search/fault_schedule.hpp"

#include <algorithm>

namespace weir::searching {

FaultSchedule::FaultSchedule(process::TrialRun& run, std::span<const InputRecord> records,
                             Random& random, process::FaultSet without)
    : run_(run), random_(random), records_(records) {
  const bool healthy = random_.one_in(10);
  const std::size_t quarters_on = 1 + random_.below(3);
  for (const faults::FaultType& type : faults::fault_table) {
    if (!process::is_drawn(type, run.scenario())) continue;
    on_[index_of(type.kind)] =
        random_.below(4) < (type.is(faults::trait::common) ? 3 : quarters_on) &&
        (!healthy || type.is(faults::trait::healthy));
  }
  on_ &= ~without;
}

void FaultSchedule::play() {
  begin();
  for (std::size_t slices = 1 + random_.below(8); slices > 0; --slices) {
    const std::size_t left = records_.size() - produced_;
    const std::size_t count =
        slices == 1 ? left : random_.below(std::min(2 * left / slices + 1, left) + 1);
    // A fault that is armed now meets this slice's work.
    if (random_.one_in(2)) inject_any();
    const std::span slice = records_.subspan(produced_, count);
    add(step::Produce{{slice.begin(), slice.end()}});
    produced_ += count;
    for (std::size_t faults = random_.below(3); faults > 0; --faults) {
      let_run();
      inject_any();
    }
    revive_but_for_one_in(2);
  }
  let_run();
  revive_but_for_one_in(3);
}

void FaultSchedule::pick_application() {
  if (const std::size_t count = run_.scenario().applications.size(); count > 1)
    application_ = random_.below(count);
}

void FaultSchedule::inject_any() {
  pick_application();
  const process::FaultSet usable = on_ & ~idle();
  std::vector<const faults::FaultType*> weighted;
  for (const faults::FaultType& type : faults::fault_table) {
    if (usable[index_of(type.kind)]) weighted.insert(weighted.end(), type.weight, &type);
  }
  if (weighted.empty()) return;
  const faults::FaultType& type = *random_.pick(weighted);
  if (type.kind != faults::Kind::aborted_input) return inject(type);
  if (records_.empty()) return;
  step::Produce produce{.aborted = true};
  for (std::size_t count = 1 + random_.below(3); count > 0; --count)
    produce.records.push_back(random_.pick(records_));
  add(std::move(produce));
}

void play_fault_schedule(process::TrialRun& run, std::span<const InputRecord> records,
                         Random& random, process::FaultSet without) {
  (run.scenario().loops ? play_loop_faults : play_topology_faults)(run, records, random, without);
}

}  // namespace weir::searching
