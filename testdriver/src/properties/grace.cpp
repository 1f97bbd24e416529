#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "properties/checkers.hpp"

namespace weir {
namespace {

using Kind = sim::Happening::Kind;

// Follows one task's copy of a windowed aggregation, with a clock of its own.
class WindowWatch {
 public:
  WindowWatch(const Evidence& evidence, Findings& findings, TaskId task, const StoreSpec& store)
      : journal_(evidence.journal), findings_(findings), task_(task), store_(store) {}

  void see(const sim::Happening& happening) {
    if (happening.kind == Kind::record_reached) {
      finish();
      if (!happening.has_key) return;
      record_time_ = happening.number;
      list_windows();
      time_ = std::max(time_, happening.number);
    } else if (happening.kind == Kind::time_reached) {
      time_ = std::max(time_, happening.number);
    } else if (happening.kind == Kind::stored) {
      if (awaited_.empty() || window_start_in(journal_.row_of(happening).key) != start()) {
        fail("wrong window", "changed another window");
      } else if (closed()) {
        fail("accepted late", "was accepted, though its window had closed");
      }
      if (!awaited_.empty()) awaited_.pop_back();
    } else if (happening.kind == Kind::dropped && !awaited_.empty()) {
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
    const TimeWindows& windows = store_.time_windows();
    const std::int64_t advance = windows.advance().count();
    for (Timestamp start = record_time_ / advance * advance;
         start >= 0 && record_time_ - start < windows.size().count(); start -= advance) {
      awaited_.push_back(start);
    }
  }

  Timestamp start() const { return awaited_.empty() ? no_timestamp : awaited_.back(); }
  bool closed() const { return window_is_closed(start(), store_.time_windows(), time_); }

  void fail(std::string kind, std::string_view what) {
    findings_.fail_unless_overwritten(
        task_,
        {Property::grace, std::move(kind),
         fmt::format("in store '{}', a record with timestamp {} {}: stream time was {}, and the "
                     "window starts at {}, lasts {} ms and has {} ms of grace",
                     store_.name, record_time_, what, time_, start(),
                     store_.time_windows().size().count(), store_.time_windows().grace().count())});
  }

  const sim::Journal& journal_;
  Findings& findings_;
  TaskId task_;
  const StoreSpec& store_;
  Timestamp time_ = no_timestamp;
  Timestamp record_time_ = 0;
  // The starts of the windows in which the last record's fate is not known yet, the earliest last.
  std::vector<Timestamp> awaited_;
};

}  // namespace

void check_grace(const Evidence& evidence, Findings& findings) {
  const Graph& graph = evidence.layout.graph();
  std::map<std::pair<TaskId, StoreId>, WindowWatch> watches;
  for_each_committed(evidence.journal, [&](const sim::Attempt&, const sim::Happening& happening) {
    const std::optional<StoreId> store = store_concerned(graph, happening);
    if (!store || graph.stores[*store].kind != StoreKind::window) return;
    watches
        .try_emplace({happening.task, *store}, evidence, findings, happening.task,
                     graph.stores[*store])
        .first->second.see(happening);
  });
  for (auto& [id, watch] : watches) watch.finish();
}

}  // namespace weir
