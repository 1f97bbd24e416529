// A factory for each kind of node that the DSL can add.
#pragma once

#include "topology/graph.hpp"
#include "weir/detail/processing.hpp"

namespace weir::operators {

// A factory that constructs an `Op` from its context and `args`. The operator may keep references
// to the arguments, since the factory lives as long as the graph.
template <class Op, class... Args>
OperatorFactory factory_of(Args... args) {
  return [... args = std::move(args)](const OperatorContext& context) {
    return std::make_unique<Op>(context, args...);
  };
}

OperatorFactory source_operator();
OperatorFactory sink_operator();
OperatorFactory topic_choice_operator(detail::ChooseTopic chooser);
OperatorFactory repartition_filter_operator();
OperatorFactory transform_operator(detail::Transform transform);
OperatorFactory pass_operator();
OperatorFactory split_operator();
OperatorFactory processor_operator(detail::Processing processing);

OperatorFactory aggregate_operator(detail::Compute aggregator, detail::Initialize initializer);

// A cogroup's inputs pair each value with their aggregator, and its one aggregation calls that.
struct Contribution {
  const detail::Compute& aggregator;
  std::size_t input;
  const void* value;
};
OperatorFactory cogroup_input_operator(detail::Compute aggregator, std::size_t input,
                                       bool aggregates_nulls);
detail::Compute cogroup_aggregator();

struct WindowFunctions {
  detail::Compute aggregator;
  detail::Initialize initializer;
  detail::Compute merger;
};
OperatorFactory window_aggregate_operator(WindowFunctions functions, detail::WindowKind kind);

// A table's filter, which has a predicate, or its map_values, which has a mapper and its slot.
struct Derivation {
  detail::Predicate predicate;
  detail::Compute mapper;
  detail::MakeSlot make_slot = nullptr;
  // The delete of a row that the result does not have is not forwarded.
  bool skips_needless_deletes = false;
};
// Keeps its rows in the node's store, if it has one.
OperatorFactory derived_table_operator(Derivation how);
OperatorFactory suppress_operator(detail::Suppression how);
// Keeps the updates that it gets in the node's store, if it has one.
OperatorFactory table_operator();

// A grouped table's rows cross their repartition as changes, which have this codec.
detail::CodecPtr change_codec();
OperatorFactory table_grouping_operator(detail::Transform selector, detail::CodecPtr key,
                                        detail::CodecPtr value);
OperatorFactory table_aggregate_operator(detail::Compute adder, detail::Compute subtractor,
                                         detail::CodecPtr value);

// Gives each final result of `windows` its new key, and its window's last millisecond as its time.
OperatorFactory window_grouping_operator(detail::WindowGrouping grouping,
                                         const WindowSpec& windows);

// With a grace period, the node's store is its buffer.
OperatorFactory stream_table_join_operator(detail::Joining joining, std::optional<Duration> grace);
OperatorFactory global_join_operator(detail::Joining joining, detail::Compute selector,
                                     StoreId store);

// What the three nodes of a stream-stream join share.
struct StreamJoin {
  detail::Join joiner;
  detail::MakeSlot make_slot = nullptr;
  JoinWindows windows;
  // Where each side's records are kept.
  StoreId left = 0;
  StoreId right = 0;
  // Whether a record of that side has a result with no partner.
  bool left_alone = false;
  bool right_alone = false;
};
OperatorFactory join_window_operator();
OperatorFactory stream_join_operator(StreamJoin join, bool left);
OperatorFactory stream_join_merge_operator(StreamJoin join);

// A table-table join, as the updates of one of its sides see it.
struct TableJoinSide {
  // Takes this side's value first.
  detail::Join joiner;
  detail::MakeSlot make_slot = nullptr;
  // The right side's node comes just after the left's.
  bool left = false;
  // Whether a row of this side, or of the other, has a result with no partner.
  bool this_alone = false;
  bool other_alone = false;
};
OperatorFactory table_join_operator(TableJoinSide side);

}  // namespace weir::operators
