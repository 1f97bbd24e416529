#include "task/pipeline.hpp"

#include "operators/write_limits.hpp"
#include "state/stores/make_store.hpp"

namespace weir::task {

void open_stores(state::StoreSet& set, const Layout& layout, const StoreHome& home,
                 state::Access access) {
  for (const StoreId store : layout.subtopology(set.task).stores) {
    set.stores.push_back(state::make_store(
        {set, store, layout.store(store), home.state, home.metrics.stores[store], access}));
  }
}

Pipeline::Pipeline(TaskId id, const Layout& layout, const StoreHome& home,
                   state::CacheBudget& cache_budget, operators::Outbox& outbox,
                   operators::Outside& outside, TaskObserver& observer)
    : stores_(id, cache_budget, observer),
      context_{id, layout, stores_.committed, outbox, outside, home.metrics, observer} {
  stores_.check_changelog = [&](StoreId store, std::size_t size, Timestamp timestamp) {
    operators::require_writable(layout, outbox.rules(), outside, layout.changelog_of(store), size,
                                timestamp);
  };
  open_stores(stores_, layout, home);

  context_.nodes.resize(layout.graph().nodes.size());
  context_.time_limits.resize(layout.graph().nodes.size(), never);
  context_.stores.resize(layout.graph().stores.size());
  for (const auto& store : stores()) context_.stores[store->id()] = store.get();

  for (const NodeId node : layout.subtopology(id).nodes) {
    const NodeSpec& spec = layout.graph().nodes[node];
    const bool has_store = !spec.stores.empty() && spec.kind != NodeKind::processor;
    operators_.push_back(spec.make(
        {context_, node, spec, has_store ? context_.stores[spec.stores.front()] : nullptr}));
    context_.nodes[node] = operators_.back().get();
    for (const NodeId parent : spec.parents) context_.nodes[parent]->add_child(*operators_.back());
  }
}

void Pipeline::start() {
  for (const auto& store : stores()) store->start();
  for (const auto& node : operators_) node->start();
}

}  // namespace weir::task
