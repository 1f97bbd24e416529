#include <fmt/format.h>

#include "properties/checkers.hpp"
#include "properties/store_content.hpp"

namespace weir {

void check_restore(const Evidence& evidence, Findings& findings) {
  for (const Task* task : evidence.running) {
    for (const auto& store : task->stores()) {
      const StoreContent live = content_of(*store);
      for (const Compaction compaction : {Compaction::undone, Compaction::kept}) {
        const StoreContent rebuilt =
            rebuild(evidence, task->id(), store->id(), store->time(), compaction);
        const auto differs = first_difference(live, rebuilt, store->spec(), evidence.print);
        if (!differs) continue;
        findings.fail_unless_overwritten(
            task->id(),
            {Property::restore, "content",
             fmt::format("store '{}' has {} for key {}, but its {}changelog gives {}",
                         store->spec().name, differs->first, differs->key,
                         compaction == Compaction::kept ? "compacted " : "", differs->second)});
      }
    }
  }
}

}  // namespace weir
