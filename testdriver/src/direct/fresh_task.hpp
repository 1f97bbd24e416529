#pragma once

#include <utility>
#include <vector>

#include "direct/answers.hpp"
#include "task/task.hpp"

namespace weir::direct {

// A task outside any cluster. It starts empty, never fails, and does only what it is told.
class FreshTask : private operators::Outbox {
 public:
  struct Output {
    TopicId topic = 0;
    std::int32_t partition = 0;
    Record record;
  };

  FreshTask(TaskId id, const Layout& layout, std::size_t cache_bytes,
            TaskObserver* observer = nullptr)
      : operators::Outbox(layout),
        metrics_(layout.graph()),
        budget_{.limit = cache_bytes},
        task_(id, layout, {state_, metrics_}, budget_, *this, answers_,
              observer != nullptr ? *observer : nobody_) {}

  using operators::Outbox::set_rules;
  task::Task& task() { return task_; }
  std::vector<Output> take_outputs() { return std::exchange(outputs_, {}); }

  Answers& answers() { return answers_; }

 private:
  void send(TopicId topic, std::int32_t partition, const RecordView& record) override {
    outputs_.push_back({topic, partition, Record::copy_of(record)});
  }

  state::LocalState state_;
  metrics::TaskMetrics metrics_;
  state::CacheBudget budget_;
  Observer nobody_;
  std::vector<Output> outputs_;
  Answers answers_;
  task::Task task_;
};

}  // namespace weir::direct
