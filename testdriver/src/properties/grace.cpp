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
      awaiting_ = true;
      time_ = std::max(time_, happening.number);
    } else if (happening.kind == Kind::time_reached) {
      time_ = std::max(time_, happening.number);
    } else if (happening.kind == Kind::stored) {
      if (!awaiting_ || window_start_in(journal_.row_of(happening).key) != start()) {
        fail("wrong window", "changed another window");
      } else if (closed()) {
        fail("accepted late", "was accepted, though its window had closed");
      }
      awaiting_ = false;
    } else if (happening.kind == Kind::dropped && awaiting_) {
      if (!closed()) fail("dropped early", "was dropped, though its window was open");
      awaiting_ = false;
    }
  }

  void finish() {
    if (awaiting_) fail("vanished", "was neither aggregated nor counted as dropped");
    awaiting_ = false;
  }

 private:
  Timestamp start() const {
    const std::int64_t size = store_.time_windows().size().count();
    return record_time_ / size * size;
  }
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
  // The fate of the record at `record_time_` is not known yet.
  bool awaiting_ = false;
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
