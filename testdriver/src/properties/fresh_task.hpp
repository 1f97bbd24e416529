#pragma once

#include <memory>
#include <utility>
#include <vector>

#include "properties/answers.hpp"
#include "runtime/task.hpp"
#include "state/memory_database.hpp"

namespace weir {

// A task outside any cluster. It starts empty, never fails, and does only what it is told.
class FreshTask : private Outbox {
 public:
  struct Output {
    TopicId topic = 0;
    std::int32_t partition = 0;
    Record record;
  };

  FreshTask(TaskId id, const Layout& layout, std::size_t cache_bytes)
      : Outbox(layout),
        tally_(layout.graph()),
        budget_{.limit = cache_bytes},
        task_(id,
              {layout, {database_.get(), *database_, tally_}, budget_, *this, nobody_, answers_}) {}

  using Outbox::set_rules;
  Task& task() { return task_; }
  std::vector<Output> take_outputs() { return std::exchange(outputs_, {}); }

  Answers& answers() { return answers_; }

 private:
  void send(TopicId topic, std::int32_t partition, const RecordView& record) override {
    outputs_.push_back({topic, partition, Record::copy_of(record)});
  }

  std::unique_ptr<Database> database_ = make_memory_database();
  TaskTally tally_;
  CacheBudget budget_;
  Observer nobody_;
  std::vector<Output> outputs_;
  Answers answers_;
  Task task_;
};

}  // namespace weir
