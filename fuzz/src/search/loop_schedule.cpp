// Aims faults at poll loops: by the number of a call, and for a while.
#include "client/client.hpp"
#include "search/fault_schedule.hpp"

namespace weir::searching {
namespace {

class LoopSchedule final : public FaultSchedule {
 public:
  using FaultSchedule::FaultSchedule;

 private:
  // Otherwise the first records are there before any consumer.
  void begin() override {
    if (random_.one_in(2)) run_.attempt({step::Advance{client::longest_first_join}});
  }

  void inject(const faults::FaultType& type) override {
    step::Fault fault{type.kind};
    const int instances = run_.scenario().applications[application_].instances;
    fault.instance = static_cast<int>(random_.between(0, instances - 1));
    if (!random_.one_in(4)) fault.after = random_.between(0, std::int64_t{1} << random_.below(7));
    const bool lasts = type.target == faults::Target::process || type.takes(faults::field::period);
    if (lasts && !(type.transition.ends() && random_.one_in(3))) fault.period = any_period();
    // Brokers keep offsets for 7 days from when the group is empty, which other faults can delay.
    if (type.is(faults::trait::outlasts_offsets)) fault.period = std::chrono::days(8);
    add(fault);
  }

  void let_run() override {
    if (random_.one_in(2)) run_.attempt({step::Advance{any_period()}});
  }

  bool settles() override { return !random_.one_in(4); }

  // The loops choose their own timeouts, so every order of size is as likely, up to 17 minutes.
  Duration any_period() {
    const std::int64_t most = std::int64_t{1} << random_.between(4, 20);
    return Duration(random_.between(most / 2, most));
  }
};

}  // namespace

void play_loop_faults(process::TrialRun& run, const choices::Input& input, choices::Tape& tape,
                      process::FaultSet without) {
  LoopSchedule(run, input, tape, without).play();
}

}  // namespace weir::searching
