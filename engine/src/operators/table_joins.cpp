// One side of a join of two tables by their keys.
#include <algorithm>

#include "operators/function_view.hpp"
#include "operators/operators.hpp"

namespace weir {
namespace {

class TableJoin final : public Operator {
 public:
  TableJoin(const OperatorContext& context, const TableJoinSide& side)
      : Operator(context),
        side_(side),
        other_(view_of(context.spec.looks_up.front())),
        result_(side.make_slot()),
        old_result_(side.make_slot()) {}

  std::unique_ptr<TableView> make_view() const override {
    return view_from([this, these = view_of(context().spec.parents.front()),
                      others = view_of(context().spec.looks_up.front()),
                      slot = side_.make_slot()](const void* key, Lookup how) {
      // A join's result has no versions, whatever its sides have.
      const TableView::Found own = these->get(key, {how.through_cache});
      const TableView::Found other = others->get(key, {how.through_cache});
      const void* value = join(key, own.value, other.value, *slot);
      return value == nullptr ? TableView::Found()
                              : TableView::Found{value, std::max(own.timestamp, other.timestamp)};
    });
  }

 private:
  void process(const Message& message) override {
    if (message.outdated) {
      drop(DropReason::outdated);
      return;
    }
    const TableView::Found other = other_->get(message.key, {});
    if (message.value != nullptr && other.value != nullptr) note_match();
    // With no partner, the update is news only if this side had or has a result by itself.
    const bool news_alone =
        side_.this_alone && (message.value != nullptr || message.old_value != nullptr);
    if (other.value == nullptr && !news_alone) return;
    forward({.key = message.key,
             .value = join(message.key, message.value, other.value, *result_),
             .old_value = context().spec.sends_old_values
                              ? join(message.key, message.old_value, other.value, *old_result_)
                              : nullptr,
             .timestamp = std::max(message.timestamp, other.timestamp),
             .origin = message.origin});
  }

  const void* join(const void* key, const void* own, const void* other, detail::Slot& into) const {
    const bool has_result = own != nullptr ? other != nullptr || side_.this_alone
                                           : other != nullptr && side_.other_alone;
    if (!has_result) return nullptr;
    side_.joiner(key, own, other, into);
    return into.get();
  }

  const TableJoinSide& side_;
  std::unique_ptr<TableView> other_;
  std::unique_ptr<detail::Slot> result_;
  std::unique_ptr<detail::Slot> old_result_;
};

}  // namespace

OperatorFactory table_join_operator(TableJoinSide side) {
  return [side = std::move(side)](const OperatorContext& context) {
    return std::make_unique<TableJoin>(context, side);
  };
}

}  // namespace weir
