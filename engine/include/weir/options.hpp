// The optional arguments of the DSL, made for designated initializers:
//
//   builder.stream<std::string, Order>("orders", {.value_serde = order_serde()})
//
// A serde that is left out is the one that the data came with, or else the type's default. A name
// that is left out is generated, as Kafka Streams generates it.
#pragma once

#include <string>

#include "weir/serde.hpp"

namespace weir {

template <class K, class V>
struct Consumed {
  Serde<detail::Plain<K>> key_serde;
  Serde<detail::Plain<V>> value_serde;
  std::string name;
};

template <class K, class V>
struct Produced {
  Serde<detail::Plain<K>> key_serde;
  Serde<detail::Plain<V>> value_serde;
  std::string name;
};

template <class K, class V>
struct Grouped {
  Serde<detail::Plain<K>> key_serde;
  Serde<detail::Plain<V>> value_serde;
  // Names the repartition topic, if one is needed.
  std::string name;
};

template <class K, class V>
struct Materialized {
  // Names the store and its changelog. A generated name changes when a node is added before it,
  // which orphans the state: name the stores of anything that you will upgrade.
  std::string store;
  Serde<detail::Plain<K>> key_serde;
  Serde<detail::Plain<V>> value_serde;
  // Names the node.
  std::string name;
};

// How KTable::suppress holds updates back.
class Suppressed {
 public:
  // Names the node, and its store "<name>-store".
  [[nodiscard]] Suppressed named(std::string name) const;
  [[nodiscard]] Suppressed stored_in(std::string store) const;

  const std::string& name() const { return name_; }
  const std::string& store() const { return store_; }

 private:
  friend Suppressed until_window_closes();
  Suppressed() = default;

  std::string name_;
  std::string store_;
};

// One result for each key and window, once stream time has passed the window's end and grace.
Suppressed until_window_closes();

}  // namespace weir
