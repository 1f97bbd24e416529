// One side of a join of two tables by their keys.
#include <algorithm>

#include "operators/operators.hpp"
#include "operators/table_watchers.hpp"

namespace weir::operators {
namespace {

// Where one table feeds both sides, a side's lookup would find an update that the other side has
// yet to get, and pair it with an old value. So the join watches such a table: it notes its result
// before the update, and sends one change once both sides have had it.
class TableJoin final : public Operator, private TableWatcher {
 public:
  TableJoin(const OperatorContext& context, const TableJoinSide& side)
      : Operator(context),
        side_(side),
        left_side_(side.left ? *this
                             : static_cast<TableJoin&>(*context.task.nodes[context.id - 1])),
        own_(view_of(context.spec.parents.front())),
        other_(view_of(context.spec.looks_up.front())),
        result_(side.make_slot()),
        old_result_(side.make_slot()) {
    retain_windows_of(context.spec.looks_up.front());
    if (side.left) watch_shared_tables();
  }

  TableView make_view() const override {
    return [this, these = view_of(context().spec.parents.front()),
            others = view_of(context().spec.looks_up.front()),
            slot = side_.make_slot()](const void* key, Lookup how) mutable {
      // A join's result has no versions, whatever its sides have.
      how.as_of = never;
      const FoundRow own = these(key, how);
      const FoundRow other = others(key, how);
      const void* value = join(key, own.value, other.value, *slot);
      return value == nullptr ? FoundRow()
                              : FoundRow{value, std::max(own.timestamp, other.timestamp)};
    };
  }

 private:
  // An update of a shared table that is on its way to the two sides.
  struct SharedUpdate {
    const void* key = nullptr;
    Bytes key_bytes;
    bool had_result = true;
    // Filled only if old values are sent.
    std::unique_ptr<detail::Slot> old_result;
    // The side that it reached last, if any.
    TableJoin* reached = nullptr;
    Timestamp timestamp = no_timestamp;
  };

  void process(const Message& message) override {
    if (message.outdated) {
      drop(DropReason::outdated);
      return;
    }
    if (SharedUpdate* shared = left_side_.shared_update_of(message.key)) {
      shared->reached = this;
      shared->timestamp = std::max(shared->timestamp, message.timestamp);
      return;
    }
    const FoundRow other = other_(message.key, {});
    if (message.value != nullptr && other.value != nullptr) note_match();
    // With no partner, the update matters only if this side had or has a result by itself.
    const bool matters_alone =
        side_.this_alone && (message.value != nullptr || message.old_value != nullptr);
    if (other.value == nullptr && !matters_alone) return;
    forward({.key = message.key,
             .value = join(message.key, message.value, other.value, *result_),
             .old_value = context().spec.sends_old_values
                              ? join(message.key, message.old_value, other.value, *old_result_)
                              : nullptr,
             .timestamp = std::max(message.timestamp, other.timestamp),
             .origin = message.origin});
  }

  void watch_shared_tables() {
    const Graph& graph = context().task.layout.graph();
    const NodeId left = context().spec.parents.front();
    const NodeId right = context().spec.looks_up.front();
    const std::vector<bool> feeds_left = graph.upstream_of(left);
    const std::vector<bool> feeds_right = graph.upstream_of(right);
    std::vector<NodeId> tables = graph.tables_behind(left);
    for (const NodeId table : graph.tables_behind(right)) {
      if (std::ranges::count(tables, table) == 0) tables.push_back(table);
    }
    for (const NodeId table : tables) {
      if (!feeds_left[table] || !feeds_right[table]) continue;
      context().task.nodes[table]->add_watcher(*this);
      if (!shared_key_) shared_key_ = std::make_unique<Coder>(store_of(table)->spec().key);
    }
  }

  SharedUpdate* shared_update_of(const void* key) {
    if (shared_updates_.empty()) return nullptr;
    const auto found = std::ranges::find(shared_updates_, shared_key_->encode(key).value_or(""),
                                         &SharedUpdate::key_bytes);
    return found == shared_updates_.end() ? nullptr : &*found;
  }

  void before_update(const void* key, Timestamp /*timestamp*/, const Origin& origin) override {
    // This update may follow from one of a shared table further upstream, which is tracked already.
    if (shared_update_of(key) != nullptr) return;
    SharedUpdate update{.key = key,
                        .key_bytes = Bytes(shared_key_->encode(key).value_or("")),
                        .old_result = side_.make_slot()};
    try {
      const void* own = own_(key, {}).value;
      const void* other = other_(key, {}).value;
      update.had_result = has_result(own, other);
      if (context().spec.sends_old_values) join(key, own, other, *update.old_result);
    } catch (...) {
      // The old row's failure was reported when it came, unless no handler can skip one here.
      if (!may_skip()) fail(origin);
    }
    shared_updates_.push_back(std::move(update));
  }

  void after_update(const void* key, const Origin& origin) override {
    if (shared_updates_.empty() || shared_updates_.back().key != key) return;
    const SharedUpdate update = std::move(shared_updates_.back());
    shared_updates_.pop_back();
    if (update.reached != nullptr) update.reached->send_change(update, origin);
  }

  void send_change(const SharedUpdate& update, const Origin& origin) {
    try {
      const FoundRow own = own_(update.key, {});
      const FoundRow other = other_(update.key, {});
      if (own.value != nullptr && other.value != nullptr) note_match();
      if (!update.had_result && !has_result(own.value, other.value)) return;
      forward({.key = update.key,
               .value = join(update.key, own.value, other.value, *result_),
               .old_value = update.old_result->get(),
               .timestamp = std::max({update.timestamp, own.timestamp, other.timestamp}),
               .origin = &origin});
    } catch (...) {
      fail_or_skip(origin);
    }
  }

  bool has_result(const void* own, const void* other) const {
    return own != nullptr ? other != nullptr || side_.this_alone
                          : other != nullptr && side_.other_alone;
  }

  const void* join(const void* key, const void* own, const void* other, detail::Slot& into) const {
    if (!has_result(own, other)) return nullptr;
    side_.joiner(key, own, other, into);
    return into.get();
  }

  const TableJoinSide& side_;
  TableJoin& left_side_;
  TableView own_;
  TableView other_;
  std::unique_ptr<detail::Slot> result_;
  std::unique_ptr<detail::Slot> old_result_;
  // Only on the left side. An update can set off one of another key, as in a suppress.
  std::vector<SharedUpdate> shared_updates_;
  std::unique_ptr<Coder> shared_key_;
};

}  // namespace

OperatorFactory table_join_operator(TableJoinSide side) {
  return factory_of<TableJoin>(std::move(side));
}

}  // namespace weir::operators
