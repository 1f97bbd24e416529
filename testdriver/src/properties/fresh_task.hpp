#pragma once

#include <deque>
#include <memory>
#include <utility>
#include <vector>

#include "cluster/journal.hpp"
#include "runtime/task.hpp"
#include "state/memory_database.hpp"

namespace weir {

// A task outside any cluster. It starts empty, never fails, and does only what it is told.
class FreshTask : private Outbox, private Outside {
 public:
  struct Output {
    TopicId topic = 0;
    std::int32_t partition = 0;
    Record record;
  };

  FreshTask(TaskId id, const Layout& layout, std::size_t cache_bytes,
            bool skips_undecodable = false)
      : budget_{.limit = cache_bytes},
        task_(id, {layout, database_.get(), budget_, *this, nobody_, *this, skips_undecodable}) {}

  Task& task() { return task_; }
  std::vector<Output> take_outputs() { return std::exchange(outputs_, {}); }

  // The answers to its next reads of the wall clock and of global stores, and to its next effects.
  void will_read(Timestamp time) { times_.push_back(time); }
  void will_read(const sim::Journal::Page& page) { pages_.push_back(&page); }
  void will_hear(const sim::Journal::Call& call) { calls_.push_back(&call); }
  void forget_answers() {
    calls_.clear();
    times_.clear();
    pages_.clear();
  }

 private:
  template <class T>
  static T take(std::deque<T>& answers, const char* what) {
    if (answers.empty()) throw Error(std::string("it ") + what + " more often than it did");
    const T first = answers.front();
    answers.pop_front();
    return first;
  }

  void send(TopicId topic, std::int32_t partition, const RecordView& record) override {
    outputs_.push_back({topic, partition, Record::copy_of(record)});
  }
  Timestamp wall_clock() override { return take(times_, "reads the wall clock"); }
  std::optional<detail::StoredRow> global_row(StoreId /*store*/, BytesView /*key*/) override {
    const std::vector<detail::StoredRow>& rows = take(pages_, "reads a global store")->rows;
    return rows.empty() ? std::nullopt : std::optional(rows.front());
  }
  std::vector<detail::StoredRow> global_rows(StoreId /*store*/, const detail::RowQuery& /*query*/,
                                             detail::ScanCursor& cursor) override {
    const sim::Journal::Page* page = take(pages_, "reads a global store");
    cursor = page->cursor;
    return page->rows;
  }
  std::any call(const detail::EffectCall& effect) override {
    const sim::Journal::Call& made = *take(calls_, "calls an effect");
    if (made.name != effect.name || made.id != effect.id) {
      throw Error("it calls '" + std::string(effect.name) + "' for " + std::string(effect.id) +
                  ", where it had called '" + made.name + "' for " + made.id);
    }
    if (made.error) std::rethrow_exception(made.error);
    return made.reply;
  }

  std::unique_ptr<Database> database_ = make_memory_database();
  CacheBudget budget_;
  Observer nobody_;
  std::vector<Output> outputs_;
  std::deque<Timestamp> times_;
  std::deque<const sim::Journal::Page*> pages_;
  std::deque<const sim::Journal::Call*> calls_;
  Task task_;
};

}  // namespace weir
