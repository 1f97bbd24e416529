#include "search/fault_schedule.hpp"

#include <algorithm>
#include <array>
#include <utility>

namespace weir::searching {

using choices::Interlude;

FaultSchedule::FaultSchedule(process::TrialRun& run, const choices::Input& input,
                             choices::Tape& tape, process::FaultSet without)
    : run_(run),
      records_(input.records),
      places_(input.places),
      tape_(tape),
      fresh_(fresh_numbers(tape, choices::Section::faults)),
      reader_(tape.fault_style, fresh_),
      without_(without) {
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

template <class Work>
void FaultSchedule::decide_by(choices::Numbers& numbers, Work work) {
  const choices::Reader outer = std::exchange(reader_, {numbers, fresh_});
  work();
  reader_ = outer;
}

void FaultSchedule::play() {
  if (tape_.slices.empty() && fresh_.one_in(6)) draw_interludes();
  upgrade_point_ = draw_upgrade_point();
  begin();
  if (tape_.slices.empty()) tape_.slices.resize(1 + fresh_.below(8));
  for (std::size_t left = tape_.slices.size(); choices::Slice& slice : tape_.slices)
    decide_by(slice.flow, [&] { play(slice, left--); });
  let_run();
  revive_but_for_one_in(3);
}

void FaultSchedule::play(choices::Slice& slice, std::size_t slices_left) {
  // As a share, so that it means the same once a mutation has added records.
  const std::size_t left = records_.size() - produced_;
  const std::size_t count = (2 * left / slices_left + 2) * random_.below(256) / 256;
  const bool fault_first = random_.one_in(2);
  const std::size_t faults_after = random_.below(3);
  slice.faults.resize(3);
  // A fault that is armed now meets this slice's work.
  if (fault_first) decide_by(slice.faults[0], [&] { inject_any(); });
  begin_slice();
  produce_up_to(produced_ + (slices_left == 1 ? left : std::min(count, left)));
  for (std::size_t index = 1; index <= faults_after; ++index) {
    decide_by(slice.faults[index], [&] {
      let_run();
      inject_any();
    });
  }
  revive_but_for_one_in(2);
}

void FaultSchedule::produce_up_to(std::size_t end) {
  while (produced_ < end) {
    if (run_.awaits_upgrade() && (produced_ >= upgrade_point_ || !run_.has(records_[produced_])))
      upgrade();
    std::size_t stop = produced_ + 1;
    while (stop < end && stop != upgrade_point_ && run_.has(records_[stop]) &&
           interlude_after(stop - 1) == nullptr)
      ++stop;
    const std::span part = records_.subspan(produced_, stop - produced_);
    produced_ = stop;
    Interlude* interlude = interlude_after(stop - 1);
    // An upgrade is also to meet work that is half done.
    if (interlude == nullptr || interlude->kind == Interlude::Kind::upgrade) {
      add(step::Produce{{part.begin(), part.end()}});
    } else {
      add_settled(step::Produce{{part.begin(), part.end()}});
    }
    if (interlude != nullptr) decide_by(interlude->numbers, [&] { play(*interlude); });
  }
}

void FaultSchedule::play(Interlude& interlude) {
  pick_application();
  if (interlude.kind == Interlude::Kind::fault) inject_any();
  for (int left = interlude.times; left > 0; --left) interrupt(interlude);
  if (interlude.kind == Interlude::Kind::upgrade && run_.awaits_upgrade()) upgrade();
}

Interlude* FaultSchedule::interlude_after(std::size_t record) {
  if (record >= places_.size()) return nullptr;
  Interlude& interlude = tape_.inputs[places_[record].input][places_[record].row].then;
  return interlude.kind == Interlude::Kind::none ? nullptr : &interlude;
}

// A few events of one or two kinds, each between two records.
void FaultSchedule::draw_interludes() {
  using Kind = Interlude::Kind;
  constexpr std::array kinds{Kind::restart, Kind::move_task, Kind::move_task, Kind::set_clock_off,
                             Kind::wait,    Kind::wait,      Kind::settle};
  const Kind first = fresh_.pick(kinds);
  const Kind second = fresh_.pick(kinds);
  for (std::size_t left = 2 + fresh_.below(6); left > 0 && !places_.empty(); --left) {
    const choices::Place place = fresh_.pick(places_);
    Interlude& interlude = tape_.inputs[place.input][place.row].then;
    if (interlude.kind == Kind::none) interlude = {fresh_.one_in(2) ? first : second};
  }
}

std::size_t FaultSchedule::draw_upgrade_point() {
  const std::size_t point = records_.size() * random_.below(256) / 256;
  if (!run_.awaits_upgrade()) return records_.size();
  for (std::size_t record = 0; record < places_.size(); ++record) {
    const Interlude* interlude = interlude_after(record);
    if (interlude != nullptr && interlude->kind == Interlude::Kind::upgrade) return record + 1;
  }
  return point;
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

void play_fault_schedule(process::TrialRun& run, const choices::Input& input, choices::Tape& tape,
                         process::FaultSet without) {
  (run.scenario().loops ? play_loop_faults : play_topology_faults)(run, input, tape, without);
}

void play_fault_schedule(process::TrialRun& run, std::span<const InputRecord> records,
                         Random& random, process::FaultSet without) {
  choices::Tape tape{.seed = random.next()};
  play_fault_schedule(run, {{records.begin(), records.end()}}, tape, without);
}

}  // namespace weir::searching
