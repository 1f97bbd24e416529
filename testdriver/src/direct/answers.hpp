#pragma once

#include <deque>
#include <map>
#include <utility>

#include "journal/journal.hpp"
#include "operators/outside.hpp"

namespace weir::direct {

// What a task was told from outside, to be told again in a replay. They go by question, not by
// turn: a processor that remembers an answer in a member asks less often when it never restarts,
// and that changes no result.
class Answers final : public operators::Outside {
 public:
  // These are for the task's next call.
  void will_read(Timestamp time) { times_.push_back(time); }
  void will_read(const journal::Journal::Page& page) { pages_[{page.store, page.key}].add(page); }
  void will_hear(const journal::Journal::Call& call) { calls_[{call.name, call.id}].add(call); }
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

  const journal::Journal::Page& page_for(StoreId store, BytesView key);

  std::deque<Timestamp> times_;
  Timestamp last_time_ = 0;
  std::map<std::pair<StoreId, BytesView>, Known<journal::Journal::Page>> pages_;
  std::map<std::pair<StoreId, BytesView>, const journal::Journal::Page*> earlier_pages_;
  std::map<std::pair<std::string_view, std::string_view>, Known<journal::Journal::Call>> calls_;
};

}  // namespace weir::direct
