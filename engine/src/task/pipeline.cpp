#include "task/pipeline.hpp"

#include "operators/write_limits.hpp"
#include "state/stores/make_store.hpp"

namespace weir::task {

Stores make_stores(TaskId task, const Layout& layout, const StoreHome& home,
                   state::CommittedValues& committed, state::CacheBudget& cache_budget,
                   Observer& observer, const ChangelogCheck& check) {
  Stores stores;
  for (const StoreId store : layout.subtopology(task).stores) {
    const StoreSpec& spec = layout.store(store);
    state::StoreContext context{
        task,      store,        spec,     spec.persistent ? *home.disk : home.memory,
        committed, cache_budget, observer, home.metrics.stores[store]};
    if (check && spec.logged)
      context.check_changelog = std::bind_front(check, layout.changelog_of(store));
    stores.push_back(state::make_store(context));
  }
  return stores;
}

Pipeline::Pipeline(TaskId id, const Context& environment, state::CommittedValues& committed)
    : stores_(make_stores(id, environment.layout, environment.home, committed,
                          environment.cache_budget, environment.observer,
                          [&layout = environment.layout, &outbox = environment.outbox,
                           &outside = environment.outside](TopicId changelog, std::size_t size,
                                                           Timestamp timestamp) {
                            operators::require_writable(layout, outbox.rules(), outside, changelog,
                                                        size, timestamp);
                          })) {
  const Layout& layout = environment.layout;
  shared_.nodes.resize(layout.graph().nodes.size());
  shared_.time_limits.resize(layout.graph().nodes.size(), never);
  shared_.stores.resize(layout.graph().stores.size());
  for (const auto& store : stores_) shared_.stores[store->id()] = store.get();

  for (const NodeId node : layout.subtopology(id).nodes) {
    const NodeSpec& spec = layout.graph().nodes[node];
    const bool has_store = !spec.stores.empty() && spec.kind != NodeKind::processor;
    operators_.push_back(spec.make({id, node, spec, layout,
                                    has_store ? shared_.stores[spec.stores.front()] : nullptr,
                                    committed, environment.outbox, environment.observer,
                                    environment.outside, shared_, environment.home.metrics}));
    shared_.nodes[node] = operators_.back().get();
    for (const NodeId parent : spec.parents) shared_.nodes[parent]->add_child(*operators_.back());
  }
}

void Pipeline::start() {
  for (const auto& store : stores_) store->start();
  for (const auto& node : operators_) node->start();
}

}  // namespace weir::task
