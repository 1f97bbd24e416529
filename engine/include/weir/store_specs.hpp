// Specs describe a processor's stores. Name a spec in the processor's `.stores`, and pass it to
// ProcessorContext::store() to get the task's copy:
//
//   const weir::KeyValueStoreSpec<std::string, std::int64_t> totals{.name = "totals"};
//
// Processors that name one store share it, and so run in one task. A spec can also name the store
// of a table that was added earlier, or a global store; those can only be read.
//
// A store that is not `persistent` is kept in memory, and restored whole at each start. One that is
// not `logged` has no changelog, so each instance has only what was written there: it is lost with
// the disk, empty where its task moves to, and out of date if the task comes back.
#pragma once

#include <string>
#include <type_traits>
#include <typeinfo>

#include "weir/detail/processing.hpp"

namespace weir {

template <class K, class V>
struct KeyValueStoreSpec {
  std::string name;
  Serde<K> key_serde;
  Serde<V> value_serde;
  bool persistent = true;
  bool logged = true;
};

// A window is forgotten once one is written that starts a whole `retention` later.
template <class K, class V>
struct WindowedStoreSpec {
  std::string name;
  Duration size{0};
  Duration retention = size;
  Serde<K> key_serde;
  Serde<V> value_serde;
  bool persistent = true;
  bool logged = true;
};

// A session is forgotten once one is written that ends a whole `retention` later.
template <class K, class V>
struct SessionStoreSpec {
  std::string name;
  Duration retention{0};
  Serde<K> key_serde;
  Serde<V> value_serde;
  bool persistent = true;
  bool logged = true;
};

// `history` counts back from the latest timestamp written.
template <class K, class V>
struct VersionedStoreSpec {
  std::string name;
  Duration history{0};
  Serde<K> key_serde;
  Serde<V> value_serde;
  bool persistent = true;
  bool logged = true;
};

// A store of timers, at most one for each key. It belongs to one processor.
template <class K>
struct TimersSpec {
  std::string name;
  TimeDomain domain = TimeDomain::stream_time;
  Serde<K> key_serde;
  // Only on the wall clock. A due timer waits until the task has processed every record that was in
  // the application's inputs at that time, also through repartition topics.
  bool after_backlog = false;
};

namespace detail {

// Completes `definition` with the parts that most specs share.
template <template <class, class> class Spec, class K, class V>
StoreDefinition define_store(const Spec<K, V>& spec, StoreDefinition definition) {
  static_assert(std::is_same_v<K, Plain<K>> && std::is_same_v<V, Plain<V>>,
                "a store holds no nulls: name its types without std::optional");
  definition.name = spec.name;
  definition.row_key = definition.key = codec_or(spec.key_serde, default_codec<K>());
  definition.value = codec_or(spec.value_serde, default_codec<V>());
  definition.key_type = &typeid(K);
  definition.value_type = &typeid(V);
  definition.persistent = spec.persistent;
  definition.logged = spec.logged;
  return definition;
}

template <template <class, class> class Spec, class K, class V>
StoreDefinition define_windows(const Spec<K, V>& spec, StoreDefinition::Kind kind, Duration size) {
  StoreDefinition store =
      define_store(spec, {.kind = kind, .window_size = size, .retention = spec.retention});
  if (store.key) store.row_key = codec_of(windowed_serde(serde_of<K>(store.key), size));
  store.key_type = &typeid(Windowed<K>);
  return store;
}

template <class K, class V>
StoreDefinition definition_of(const KeyValueStoreSpec<K, V>& spec) {
  return define_store(spec, {});
}
template <class K, class V>
StoreDefinition definition_of(const WindowedStoreSpec<K, V>& spec) {
  return define_windows(spec, StoreDefinition::Kind::window, spec.size);
}
template <class K, class V>
StoreDefinition definition_of(const SessionStoreSpec<K, V>& spec) {
  return define_windows(spec, StoreDefinition::Kind::session, variable_size);
}
template <class K, class V>
StoreDefinition definition_of(const VersionedStoreSpec<K, V>& spec) {
  return define_store(spec, {.kind = StoreDefinition::Kind::versioned, .retention = spec.history});
}
template <class K>
StoreDefinition definition_of(const TimersSpec<K>& spec) {
  return define_store(KeyValueStoreSpec<K, Timestamp>{spec.name, spec.key_serde},
                      {.kind = StoreDefinition::Kind::timers, .after_backlog = spec.after_backlog});
}

}  // namespace detail

// Any of the specs above.
class AnyStoreSpec {
 public:
  template <class Spec>
    requires requires(const Spec& spec) { detail::definition_of(spec); }
  AnyStoreSpec(const Spec& spec) : inner_(detail::definition_of(spec)) {}

 private:
  friend struct detail::Access;
  detail::StoreDefinition inner_;
};

}  // namespace weir
