// The DSL: include this to build a topology.
//
//   weir::StreamsBuilder builder;
//   builder.stream<std::string, std::string>("clicks")
//       .group_by_key()
//       .count("clicks-per-user")
//       .to_stream()
//       .to("click-counts");
//   weir::Topology topology = builder.build();
#pragma once

#include <memory>
#include <string>

#include "weir/kstream.hpp"
#include "weir/topology.hpp"

namespace weir {

// A mistake in a topology throws TopologyError, from the call that makes it or from build().
class StreamsBuilder {
 public:
  StreamsBuilder();

  template <class K, class V>
  KStream<K, V> stream(const std::string& topic, const Consumed<K, V>& with = {}) {
    return KStream<K, V>(detail::add_source(
        builder_, topic, detail::codec_or(with.key_serde, detail::default_codec<K>()),
        detail::codec_or(with.value_serde, detail::default_codec<V>()), with.name));
  }

  // The topic's latest value for each key. It gets a store if `store` names one, or if it is
  // joined, grouped or suppressed.
  template <class K, class V>
  KTable<K, V> table(const std::string& topic, const Consumed<K, V>& with = {},
                     const std::string& store = {}) {
    return KTable<K, V>(detail::add_table_source(
        builder_, topic, detail::codec_or(with.key_serde, detail::default_codec<K>()),
        detail::codec_or(with.value_serde, detail::default_codec<V>()), with.name,
        {.store = store}));
  }

  Topology build() const;

 private:
  std::shared_ptr<detail::GraphBuilder> builder_;
};

}  // namespace weir
