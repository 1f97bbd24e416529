// How two topologies differ in what matters to the state of a running application.
#pragma once

#include <string>
#include <vector>

#include "coordination/upgrade/footprint.hpp"

namespace weir::coordination {

enum class Harm : bool { warning, loss };

struct Change {
  Harm harm = Harm::warning;
  std::string kind;
  // Of the store, topic or node.
  std::string name;
  std::string message;
  // The store could not go on with what it has.
  bool needs_empty_store = false;
};

using Changes = std::vector<Change>;

void compare_stores(const Footprint& before, const Footprint& after, Changes& changes);
// Also compares the application's id and the processors' names, which key the committed offsets,
// and the filters before the topics.
void compare_topics(const Footprint& before, const Footprint& after, Changes& changes);
// Finds the filters that are new on a table whose rows have been sent on already.
void compare_filters(const Footprint& before, const Footprint& after, Changes& changes);
// Whether the leader would let instances of both run side by side.
bool tasks_match(const Footprint& before, const Footprint& after);

// "key serde from long to json", for each of the two that differs; empty if neither does.
std::string serde_changes(const Footprint::Serde& old_key, const Footprint::Serde& new_key,
                          const Footprint::Serde& old_value, const Footprint::Serde& new_value);

}  // namespace weir::coordination
