#include "topology/store_definitions.hpp"

#include <fmt/format.h>

namespace weir::inline topology {
namespace {

using Kind = detail::StoreDefinition::Kind;
using detail::WindowKind;

std::optional<Kind> kind_of(const StoreSpec& store) {
  if (store.kind == StoreKind::key_value) return Kind::key_value;
  if (store.kind == StoreKind::versioned) return Kind::versioned;
  if (store.kind == StoreKind::timers) return Kind::timers;
  if (store.kind != StoreKind::window || !store.inner_key) return std::nullopt;
  return store.time_windows().kind() == WindowKind::session ? Kind::session : Kind::window;
}

}  // namespace

StoreSpec store_from(const detail::StoreDefinition& definition) {
  StoreSpec store{.name = definition.name,
                  .key = definition.row_key,
                  .value = definition.value,
                  .cached = false,
                  .persistent = definition.persistent,
                  .logged = definition.logged,
                  .read_by_processors = true,
                  .written_by_processors = true};
  const auto require = [&](bool holds, std::string_view what) {
    if (!holds) throw TopologyError(fmt::format("store '{}' needs {}", store.name, what));
  };
  if (definition.kind == Kind::timers) store.kind = StoreKind::timers;
  if (definition.kind == Kind::versioned) {
    require(definition.retention.count() >= 0, "a history that is not negative");
    store.kind = StoreKind::versioned;
    store.history = definition.retention;
  }
  if (definition.kind == Kind::window) {
    require(definition.window_size.count() > 0 && definition.retention >= definition.window_size,
            "a size of at least 1 ms, and a retention of at least that size");
    store.windows =
        WindowSpec(WindowKind::free, definition.window_size).retention(definition.retention);
  }
  if (definition.kind == Kind::session) {
    require(definition.retention.count() > 0, "a retention of at least 1 ms");
    store.windows = WindowSpec(WindowKind::session, definition.retention);
  }
  if (store.windows) {
    store.kind = StoreKind::window;
    store.windows = store.windows->for_processor();
    store.inner_key = definition.key;
  }
  return store;
}

void require_fit(const detail::StoreDefinition& definition, const StoreSpec& store) {
  const bool same_types =
      store.key->type() == *definition.key_type && store.value->type() == *definition.value_type;
  if (kind_of(store) == definition.kind && same_types) return;
  throw TopologyError(
      fmt::format("store '{}' is there already, {}; give the spec another name, or "
                  "make it agree",
                  store.name,
                  kind_of(store) == definition.kind ? "with other types of key or value"
                                                    : "as another kind of store"));
}

}  // namespace weir::inline topology
