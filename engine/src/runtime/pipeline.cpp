#include "runtime/pipeline.hpp"

#include "state/memory_database.hpp"

namespace weir {

Pipeline::Pipeline(TaskId id, const Surroundings& surroundings, CommittedValues& committed)
    : memory_(make_memory_database()) {
  const Layout& layout = surroundings.layout;
  shared_.skips_undecodable = surroundings.skips_undecodable;
  shared_.nodes.resize(layout.graph().nodes.size());
  shared_.stores.resize(layout.graph().stores.size());

  for (const StoreId store : layout.subtopology(id).stores) {
    const StoreSpec& spec = layout.store(store);
    stores_.push_back(
        make_store({id, store, spec, spec.persistent ? *surroundings.database : *memory_, committed,
                    surroundings.cache_budget, surroundings.observer}));
    shared_.stores[store] = stores_.back().get();
  }
  for (const NodeId node : layout.subtopology(id).nodes) {
    const NodeSpec& spec = layout.graph().nodes[node];
    const bool has_store = !spec.stores.empty() && spec.kind != NodeKind::processor;
    operators_.push_back(spec.make(
        {id, node, spec, layout, has_store ? shared_.stores[spec.stores.front()] : nullptr,
         committed, surroundings.outbox, surroundings.observer, surroundings.outside, shared_}));
    shared_.nodes[node] = operators_.back().get();
    for (const NodeId parent : spec.parents) shared_.nodes[parent]->add_child(*operators_.back());
  }
}

void Pipeline::start() {
  for (const auto& store : stores_) store->start();
  for (const auto& node : operators_) node->start();
}

}  // namespace weir
