// A factory for each kind of node that the DSL can add.
#pragma once

#include "topology/graph.hpp"
#include "weir/detail/erased.hpp"

namespace weir {

OperatorFactory source_operator();
OperatorFactory sink_operator();
OperatorFactory repartition_filter_operator();
OperatorFactory transform_operator(detail::Transform transform);

OperatorFactory aggregate_operator(detail::Compute aggregator);
// `inner_key` is the codec of the grouping key, without its window.
OperatorFactory window_aggregate_operator(detail::Compute aggregator, detail::CodecPtr inner_key);

OperatorFactory table_filter_operator(detail::Predicate predicate);
OperatorFactory table_map_operator(detail::Compute mapper, detail::MakeSlot make_slot);
OperatorFactory suppress_operator();

}  // namespace weir
