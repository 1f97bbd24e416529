#pragma once

#include <memory>

#include "brokers/scratch_space.hpp"

namespace weir::brokers {

// Writes a scenario's input. Each call returns once all is in the log.
class InputWriter {
 public:
  InputWriter(ScratchSpace& space, const format::Scenario& scenario)
      : space_(space), scenario_(scenario) {}

  void produce(const step::Produce& produce, Timestamp now);
  void advance_stream_time(Timestamp to);

 private:
  Producer& producer(bool transactional);
  std::int32_t partition_for(const InputRecord& input);

  ScratchSpace& space_;
  const format::Scenario& scenario_;
  std::unique_ptr<Producer> plain_;
  std::unique_ptr<Producer> transactional_;
  std::int64_t null_keys_ = 0;
};

}  // namespace weir::brokers
