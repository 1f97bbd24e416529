#pragma once

#include <deque>
#include <map>
#include <string>
#include <utility>

#include "cluster/journal.hpp"
#include "operators/outside.hpp"

namespace weir {

// What a task was told from outside, to be told again in a replay. They go by question, not by
// turn: a processor that remembers an answer in a member asks less often when it never restarts,
// and that changes no result.
class Answers final : public Outside {
 public:
  // These are for the task's next call.
  void will_read(Timestamp time) { times_.push_back(time); }
  void will_read(const sim::Journal::Page& page) { pages_[{page.store, page.key}].add(page); }
  void will_hear(const sim::Journal::Call& call) { calls_[{call.name, call.id}].add(call); }
  void end_call();

  Timestamp wall_clock() override;
  std::optional<detail::StoredRow> global_row(StoreId store, BytesView key) override;
  std::vector<detail::StoredRow> global_rows(StoreId store, const detail::RowQuery& query,
                                             detail::ScanCursor& cursor) override;
  std::any call(const detail::EffectCall& effect) override;

 private:
  template <class Answer>
  struct Known {
    std::vector<const Answer*> all;
    std::size_t next = 0;

    void add(const Answer& answer) { all.push_back(&answer); }
    // The last stands for any more.
    const Answer& take() { return *all[next < all.size() ? next++ : next - 1]; }
  };

  const sim::Journal::Page& page_for(StoreId store, BytesView key);

  std::deque<Timestamp> times_;
  Timestamp last_time_ = 0;
  std::map<std::pair<StoreId, BytesView>, Known<sim::Journal::Page>> pages_;
  std::map<std::pair<StoreId, BytesView>, const sim::Journal::Page*> earlier_pages_;
  std::map<std::pair<std::string_view, std::string_view>, Known<sim::Journal::Call>> calls_;
};

}  // namespace weir
