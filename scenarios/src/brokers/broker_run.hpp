#pragma once

#include <map>
#include <optional>
#include <string>

#include "brokers/blocking_steps.hpp"
#include "brokers/input_writer.hpp"
#include "report/replay_result.hpp"

namespace weir::brokers {

// One scenario on a real cluster: what ScenarioRun is to the simulator, but with no properties.
class BrokerRun {
 public:
  // `space` must have been created. `own` are the settings that the file alone gives: the
  // scenario's clock goes by them, so that shorter real timeouts change no result.
  BrokerRun(const format::Scenario& scenario, const config::Settings& own, ScratchSpace& space,
            bool trace);

  // The result's records last as long as this. A step that makes no sense throws ScenarioError.
  report::ReplayResult play();

 private:
  void play_steps();
  void settle();

  // The others were refused before anything ran.
  template <class Other>
  void perform(const Other& /*step*/) {
    throw world::InvalidStep("this cannot be done on a real cluster");
  }
  void perform(const step::Produce& produce);
  void perform(const step::Advance& advance);
  void perform(const step::AdvanceStreamTime& advance);
  void perform(step::Fault fault);
  void perform(const step::ExpectRecords& expected);
  void perform(const step::ExpectTable& expected);
  void perform(const step::ExpectStore& expected);
  void perform(const step::ExpectDropped& expected);

  void require_readable(StoreId store) const;

  const format::Scenario& scenario_;
  ScratchSpace& space_;
  bool trace_;
  checkers::Judge judge_;
  InputWriter input_;
  TopicTail topics_;
  InstancePool pool_;
  BlockingSteps steps_;
  std::size_t index_ = 0;
  std::map<std::string, std::size_t> expected_up_to_;
};

}  // namespace weir::brokers
