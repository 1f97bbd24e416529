#include "search/moves.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "process/survivable.hpp"
#include "topology/layout.hpp"

namespace weir::searching {

Moves moves_named(const std::vector<std::string>& names) {
  Moves moves;
  for (const std::string& name : names) {
    const auto* found = std::ranges::find(move_names, name);
    if (found == move_names.end()) {
      throw Error(fmt::format("a search has no fault '{}' to go without. It has {}.", name,
                              fmt::join(move_names, ", ")));
    }
    moves.set(static_cast<std::size_t>(found - move_names.begin()));
  }
  // It loses what is not logged, as that does.
  if (moves[index_of(Move::lost_disk)]) moves.set(index_of(Move::damage_disk));
  // These restart instances, or send them back to their last commit.
  if (moves[index_of(Move::stop)] || moves[index_of(Move::fail_send)]) {
    for (const Move move : {Move::recreate_topic, Move::add_partitions, Move::configure_topic})
      moves.set(index_of(move));
  }
  return moves;
}

Moves idle_moves(const Layout& layout, bool has_effects) {
  const std::vector<StoreSpec>& stores = layout.graph().stores;
  const auto has_windows = [](const StoreSpec& store) {
    return store.logged && store.kind == StoreKind::window;
  };
  const bool writes =
      std::ranges::count(layout.topics(), TopicRole::changelog, &TopicLayout::role) > 0 ||
      std::ranges::count(layout.graph().nodes, NodeKind::sink, &NodeSpec::kind) > 0;
  Moves idle;
  idle[index_of(Move::delete_expired)] = std::ranges::none_of(stores, has_windows);
  idle[index_of(Move::fill_disk)] = idle[index_of(Move::damage_disk)] =
      std::ranges::none_of(stores, &StoreSpec::persistent);
  idle[index_of(Move::exception)] = idle[index_of(Move::fail_send)] = !writes;
  idle[index_of(Move::fail_effect)] = !has_effects;
  for (const auto& [move, kind] :
       {std::pair(Move::recreate_topic, faults::Operation::Kind::recreate_topic),
        {Move::add_partitions, faults::Operation::Kind::add_partitions},
        {Move::configure_topic, faults::Operation::Kind::configure_topic}}) {
    idle[index_of(move)] = process::topics_open_to(kind, layout).empty();
  }
  return idle;
}

}  // namespace weir::searching
