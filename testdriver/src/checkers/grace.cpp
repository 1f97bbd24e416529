#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "checkers/checkers.hpp"
#include "checkers/evidence/node_clock.hpp"

namespace weir::checkers {
namespace {

using Kind = journal::TaskEvent::Kind;

// A handler has skipped the record. It comes with a time if it had got as far as moving that.
bool has_failed(const journal::TaskEvent& event) {
  return event.kind == Kind::dropped && event.reason == DropReason::processing_failed;
}

// Follows one task's copy of a tumbling or hopping aggregation, with a clock of its own.
class WindowWatch {
 public:
  WindowWatch(const Evidence& evidence, Findings& findings, const StoreSpec& store)
      : journal_(evidence.journal), findings_(findings), store_(store), time_(store) {}

  void see(const journal::TaskEvent& event) {
    if (time_.see(event)) return;
    if (event.kind == Kind::record_reached) {
      finish();
      if (!event.has_key) return;
      record_time_ = event.number;
      time_before_ = time_;
      list_windows();
      time_.see_record(event.number);
    } else if (event.kind == Kind::stored) {
      if (awaited_.empty() ||
          window_in(journal_.row_of(event).key, store_.time_windows()).start != start()) {
        fail("wrong window", "changed another window");
      } else if (closed()) {
        fail("accepted late", "was accepted, though its window had closed");
      }
      if (!awaited_.empty()) awaited_.pop_back();
    } else if (has_failed(event)) {
      if (!awaited_.empty() && event.number == no_timestamp) time_ = time_before_;
      awaited_.clear();
    } else if (event.kind == Kind::dropped && !awaited_.empty()) {
      if (!closed()) fail("dropped early", "was dropped, though its window was open");
      awaited_.pop_back();
    }
  }

  void finish() {
    if (!awaited_.empty()) fail("vanished", "was neither aggregated nor counted as dropped");
    awaited_.clear();
  }

 private:
  void list_windows() {
    const WindowSpec& windows = store_.time_windows();
    const std::int64_t advance = windows.advance().count();
    for (Timestamp start = record_time_ / advance * advance;
         start >= 0 && record_time_ - start < windows.size().count(); start -= advance) {
      if (store_.regroups_windows) awaited_.clear();
      awaited_.push_back(start);
    }
  }

  Timestamp start() const { return awaited_.empty() ? no_timestamp : awaited_.back(); }
  bool closed() const {
    return window_is_closed(window_from(start(), store_.time_windows()), store_.time_windows(),
                            time_.now());
  }

  void fail(std::string kind, std::string_view what) {
    findings_.fail(
        Property::grace, std::move(kind),
        fmt::format("in store '{}', a record with timestamp {} {}: stream time was {}, and the "
                    "window starts at {}, lasts {} ms and has {} ms of grace",
                    store_.name, record_time_, what, time_.now(), start(),
                    store_.time_windows().size().count(), store_.time_windows().grace().count()));
  }

  const journal::Journal& journal_;
  Findings& findings_;
  const StoreSpec& store_;
  NodeClock time_;
  NodeClock time_before_;
  Timestamp record_time_ = 0;
  // The starts of the windows in which the last record's fate is not known yet, the earliest last.
  std::vector<Timestamp> awaited_;
};

// The same for sliding and session windows. Which of those exist depends on the other records, so
// it judges each write and each drop, and that every record leads to one.
class DataWindowWatch {
 public:
  DataWindowWatch(const Evidence& evidence, Findings& findings, const StoreSpec& store)
      : journal_(evidence.journal), findings_(findings), store_(store), time_(store) {}

  void see(const journal::TaskEvent& event) {
    if (time_.see(event)) return;
    const WindowSpec& windows = store_.time_windows();
    if (event.kind == Kind::record_reached) {
      finish();
      record_time_ = event.number;
      awaiting_ = true;
    } else if (event.kind == Kind::dropped && event.reason != DropReason::window_closed &&
               event.reason != DropReason::diverted_as_late) {
      awaiting_ = false;
      if (has_failed(event) && event.number != no_timestamp) time_.see_record(record_time_);
    } else if (event.kind == Kind::dropped || event.kind == Kind::stored) {
      awaiting_ = false;
      time_.see_record(record_time_);
      if (event.kind == Kind::dropped) {
        // No window that holds the record can end before it.
        if (!window_is_closed({record_time_, record_time_}, windows, time_.now()))
          fail("dropped early", "was dropped, though all its windows were open");
        return;
      }
      const journal::Journal::Row& row = journal_.row_of(event);
      if (row.value && window_is_closed(window_in(row.key, windows), windows, time_.now()))
        fail("accepted late", "changed a window that had closed");
    }
  }

  void finish() {
    if (std::exchange(awaiting_, false))
      fail("vanished", "was neither aggregated nor counted as dropped");
  }

 private:
  void fail(std::string kind, std::string_view what) {
    findings_.fail(Property::grace, std::move(kind),
                   fmt::format("in store '{}', a record with timestamp {} {}: stream time was {}",
                               store_.name, record_time_, what, time_.now()));
  }

  const journal::Journal& journal_;
  Findings& findings_;
  const StoreSpec& store_;
  NodeClock time_;
  Timestamp record_time_ = 0;
  bool awaiting_ = false;
};

template <class Watch>
void watch_stores(const Evidence& evidence, Findings& findings,
                  std::initializer_list<detail::WindowKind> kinds) {
  const Graph& graph = evidence.layout.graph();
  std::map<std::pair<TaskId, StoreId>, Watch> watches;
  for_each_committed(
      evidence.journal, [&](const journal::Attempt&, const journal::TaskEvent& event) {
        const std::optional<StoreId> store = store_concerned(graph, event);
        if (!store || graph.stores[*store].kind != StoreKind::window ||
            graph.stores[*store].written_by_processors ||
            std::ranges::count(kinds, graph.stores[*store].time_windows().kind()) == 0)
          return;
        watches.try_emplace({event.task, *store}, evidence, findings, graph.stores[*store])
            .first->second.see(event);
      });
  for (auto& [id, watch] : watches) watch.finish();
}

}  // namespace

void check_grace(const Evidence& evidence, Findings& findings) {
  using enum detail::WindowKind;
  watch_stores<WindowWatch>(evidence, findings, {aligned});
  watch_stores<DataWindowWatch>(evidence, findings, {sliding, session});
}

}  // namespace weir::checkers
