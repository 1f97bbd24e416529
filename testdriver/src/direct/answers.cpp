#include "direct/answers.hpp"

namespace weir::direct {

void Answers::end_call() {
  if (!times_.empty()) last_time_ = times_.back();
  times_.clear();
  for (const auto& [question, known] : pages_) earlier_pages_[question] = known.all.back();
  pages_.clear();
  calls_.clear();
}

Timestamp Answers::wall_clock() {
  if (!times_.empty()) {
    last_time_ = times_.front();
    times_.pop_front();
  }
  return last_time_;
}

std::optional<detail::StoredRow> Answers::global_row(StoreId store, BytesView key) {
  const std::vector<detail::StoredRow>& rows = page_for(store, key).rows;
  return rows.empty() ? std::nullopt : std::optional(rows.front());
}

std::vector<detail::StoredRow> Answers::global_rows(StoreId store, const detail::RowQuery& query,
                                                    detail::ScanCursor& cursor) {
  // The last page of a scan cannot stand for a whole one.
  const auto known = pages_.find({store, query.from});
  if (known == pages_.end() || known->second.next == known->second.all.size())
    throw Error("it scans a global store more often than it did");
  const journal::Journal::Page& page = known->second.take();
  cursor = page.cursor;
  return page.rows;
}

std::any Answers::call(const detail::EffectCall& effect) {
  const auto known = calls_.find({effect.name, effect.id});
  if (known == calls_.end()) return effect.stand_in();
  const journal::Journal::Call& made = known->second.take();
  if (made.error) std::rethrow_exception(made.error);
  return made.reply;
}

const journal::Journal::Page& Answers::page_for(StoreId store, BytesView key) {
  if (const auto known = pages_.find({store, key}); known != pages_.end())
    return known->second.take();
  const auto earlier = earlier_pages_.find({store, key});
  if (earlier == earlier_pages_.end())
    throw Error("it reads a global store more often than it did");
  return *earlier->second;
}

}  // namespace weir::direct
