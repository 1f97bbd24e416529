// What stores a processor has. Name a spec in the processor's `.stores`, and pass it to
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
#include <utility>

#include "weir/detail/processing.hpp"

namespace weir {

namespace detail {

template <class K, class V>
StoreDefinition define_store(StoreDefinition definition, const Serde<K>& key,
                             const Serde<V>& value) {
  static_assert(std::is_same_v<K, Plain<K>> && std::is_same_v<V, Plain<V>>,
                "a store holds no nulls: name its types without std::optional");
  definition.row_key = definition.key = codec_or(key, default_codec<K>());
  definition.value = codec_or(value, default_codec<V>());
  definition.key_type = &typeid(K);
  definition.value_type = &typeid(V);
  return definition;
}

template <class K>
StoreDefinition with_windows(StoreDefinition definition) {
  if (definition.key)
    definition.row_key = windowed_serde(Serde<K>(definition.key), definition.window_size).codec();
  definition.key_type = &typeid(Windowed<K>);
  return definition;
}

}  // namespace detail

template <class K, class V>
struct KeyValueStoreSpec {
  std::string name;
  Serde<K> key_serde;
  Serde<V> value_serde;
  bool persistent = true;
  bool logged = true;

  // For Weir's own use.
  detail::StoreDefinition definition() const {
    return detail::define_store({.name = name, .persistent = persistent, .logged = logged},
                                key_serde, value_serde);
  }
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

  // For Weir's own use.
  detail::StoreDefinition definition() const {
    return detail::with_windows<K>(
        detail::define_store({.kind = detail::StoreDefinition::Kind::window,
                              .name = name,
                              .window_size = size,
                              .retention = retention,
                              .persistent = persistent,
                              .logged = logged},
                             key_serde, value_serde));
  }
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

  // For Weir's own use.
  detail::StoreDefinition definition() const {
    return detail::with_windows<K>(
        detail::define_store({.kind = detail::StoreDefinition::Kind::session,
                              .name = name,
                              .window_size = variable_size,
                              .retention = retention,
                              .persistent = persistent,
                              .logged = logged},
                             key_serde, value_serde));
  }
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

  // For Weir's own use.
  detail::StoreDefinition definition() const {
    return detail::define_store({.kind = detail::StoreDefinition::Kind::versioned,
                                 .name = name,
                                 .retention = history,
                                 .persistent = persistent,
                                 .logged = logged},
                                key_serde, value_serde);
  }
};

// A store of timers, at most one for each key. It belongs to one processor.
template <class K>
struct TimersSpec {
  std::string name;
  TimeDomain domain = TimeDomain::stream_time;
  Serde<K> key_serde;
  // On the wall clock: a timer that is due waits until the task has had all that was in the
  // application's inputs by then, also through repartition topics.
  bool after_backlog = false;

  // For Weir's own use.
  detail::StoreDefinition definition() const {
    return detail::define_store({.kind = detail::StoreDefinition::Kind::timers,
                                 .name = name,
                                 .after_backlog = after_backlog},
                                key_serde, Serde<Timestamp>());
  }
};

// Any of the specs above.
class AnyStoreSpec {
 public:
  template <class Spec>
    requires requires(const Spec& spec) { spec.definition(); }
  AnyStoreSpec(const Spec& spec) : definition_(spec.definition()) {}

  // For Weir's own use.
  const detail::StoreDefinition& defined() const { return definition_; }

 private:
  detail::StoreDefinition definition_;
};

}  // namespace weir
