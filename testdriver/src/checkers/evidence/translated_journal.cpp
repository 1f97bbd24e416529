#include "checkers/evidence/translated_journal.hpp"

#include <algorithm>
#include <tuple>

#include "checkers/evidence/evidence.hpp"

namespace weir::checkers {
namespace {

using Kind = journal::TaskEvent::Kind;

std::int32_t subtopology_with(const Graph& graph, std::vector<std::size_t> Subtopology::* list,
                              std::size_t id) {
  const auto found = std::ranges::find_if(graph.subtopologies, [&](const Subtopology& each) {
    return std::ranges::count(each.*list, id) > 0;
  });
  return static_cast<std::int32_t>(found - graph.subtopologies.begin());
}

// All that a checker's view of a store rests on. Its stream time is committed with its inputs.
auto meaning_of(const Layout& layout, StoreId id) {
  const StoreSpec& store = layout.graph().stores[id];
  std::set<std::string> inputs;
  const TaskId task{subtopology_with(layout.graph(), &Subtopology::stores, id), 0};
  for (const NodeId source : layout.subtopology(task).sources)
    inputs.insert(layout.topic_name_of(source));
  const WindowSpec windows = store.windows.value_or(tumbling(Duration(1)));
  return std::tuple(store.kind, store.key->format(), store.written_by_processors, inputs,
                    store.windows.has_value(), windows.kind(), windows.size(), windows.advance(),
                    windows.grace(), windows.retention(), layout.order().store_limits(id).empty());
}

class Translator {
 public:
  Translator(const topologies::Application& application, const Layout& to) : to_(to.graph()) {
    for (StoreId store = 0; store < to_.stores.size(); ++store) {
      if (is_steady(application, to, store)) stores_[to_.stores[store].name] = store;
    }
    for (NodeId id = 0; id < to_.nodes.size(); ++id) {
      const NodeSpec& node = to_.nodes[id];
      if (node.kind == NodeKind::source && !node.global) sources_[to.topic_name_of(id)] = id;
      if (!node.stores.empty() && node.kind != NodeKind::processor)
        owners_.emplace(node.stores.front(), id);
    }
  }

  std::optional<journal::TaskEvent> translate(const Layout& from, journal::TaskEvent event) const {
    if (event.kind == Kind::consumed) {
      const auto source = sources_.find(from.topic_name_of(event.subject));
      if (source == sources_.end()) return std::nullopt;
      event.subject = source->second;
      event.task.subtopology = subtopology_with(to_, &Subtopology::sources, source->second);
      return event;
    }
    const std::optional<StoreId> theirs = store_concerned(from.graph(), event);
    const auto ours = theirs ? stores_.find(from.graph().stores[*theirs].name) : stores_.end();
    if (ours == stores_.end()) return std::nullopt;
    const StoreId store = ours->second;
    const bool names_store = event.kind == Kind::stored || event.kind == Kind::released;
    if (!names_store && !owners_.contains(store)) return std::nullopt;
    event.subject = names_store ? store : owners_.at(store);
    event.task.subtopology = subtopology_with(to_, &Subtopology::stores, store);
    return event;
  }

 private:
  const Graph& to_;
  std::map<std::string, NodeId> sources_;
  std::map<std::string, StoreId> stores_;
  std::map<StoreId, NodeId> owners_;
};

}  // namespace

bool is_steady(const topologies::Application& application, const Layout& layout, StoreId id) {
  const StoreSpec& store = layout.graph().stores[id];
  if (!store.global_topic.empty()) return false;
  std::vector<std::size_t> having;
  for (const topologies::Release& release : application.releases()) {
    const std::optional<StoreId> same = release.layout.graph().store_named(store.name);
    if (!same) continue;
    if (meaning_of(release.layout, *same) != meaning_of(layout, id)) return false;
    having.push_back(release.number);
  }
  return having.back() - having.front() + 1 == having.size();
}

journal::Journal journal_in_terms_of(const topologies::Application& application,
                                     const topologies::Release& release) {
  const Translator translator(application, release.layout);
  journal::Journal journal = application.journal();
  // A node that is new has not seen the advances before it, and need not.
  journal.advanced_to = no_timestamp;
  journal.any_task_advanced = false;
  for (journal::Attempt& attempt : journal.attempts) {
    const Layout& from = application.releases()[attempt.release].layout;
    for (const journal::TaskEvent& event : std::exchange(attempt.events, {})) {
      if (const auto translated = translator.translate(from, event))
        attempt.events.push_back(*translated);
    }
  }
  return journal;
}

}  // namespace weir::checkers
