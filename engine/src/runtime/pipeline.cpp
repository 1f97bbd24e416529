#include "runtime/pipeline.hpp"
#include "operators/write_limits.hpp"

namespace weir {

Stores make_stores(TaskId task, const Layout& layout, const StoreHome& home,
                   CommittedValues& committed, CacheBudget& cache_budget, Observer& observer,
                   const ChangelogCheck& check) {
  Stores stores;
  for (const StoreId store : layout.subtopology(task).stores) {
    const StoreSpec& spec = layout.store(store);
    StoreContext context{
        task,      store,        spec,     spec.persistent ? *home.disk : home.memory,
        committed, cache_budget, observer, home.tally.stores[store]};
    if (check && spec.logged)
      context.check_changelog = std::bind_front(check, layout.changelog_of(store));
    stores.push_back(make_store(context));
  }
  return stores;
}

Pipeline::Pipeline(TaskId id, const Surroundings& surroundings, CommittedValues& committed)
    : stores_(make_stores(id, surroundings.layout, surroundings.home, committed,
                          surroundings.cache_budget, surroundings.observer,
                          [&layout = surroundings.layout, &outbox = surroundings.outbox,
                           &outside = surroundings.outside](TopicId changelog, std::size_t size,
                                                            Timestamp timestamp) {
                            require_writable(layout, outbox.rules(), outside, changelog, size,
                                             timestamp);
                          })) {
  const Layout& layout = surroundings.layout;
  shared_.nodes.resize(layout.graph().nodes.size());
  shared_.time_limits.resize(layout.graph().nodes.size(), never);
  shared_.stores.resize(layout.graph().stores.size());
  for (const auto& store : stores_) shared_.stores[store->id()] = store.get();

  for (const NodeId node : layout.subtopology(id).nodes) {
    const NodeSpec& spec = layout.graph().nodes[node];
    const bool has_store = !spec.stores.empty() && spec.kind != NodeKind::processor;
    operators_.push_back(spec.make({id, node, spec, layout,
                                    has_store ? shared_.stores[spec.stores.front()] : nullptr,
                                    committed, surroundings.outbox, surroundings.observer,
                                    surroundings.outside, shared_, surroundings.home.tally}));
    shared_.nodes[node] = operators_.back().get();
    for (const NodeId parent : spec.parents) shared_.nodes[parent]->add_child(*operators_.back());
  }
}

void Pipeline::start() {
  for (const auto& store : stores_) store->start();
  for (const auto& node : operators_) node->start();
}

}  // namespace weir
