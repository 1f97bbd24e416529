// A table's filter and map_values. With no store, a lookup applies the function to the parent's
// row again.
#include "operators/operators.hpp"
#include "operators/stored_table.hpp"

namespace weir::operators {
namespace {

// Applies a derivation to one value. The result lasts until the next call.
class RowFunction {
 public:
  explicit RowFunction(const Derivation& how)
      : how_(how), slot_(how.mapper ? how.make_slot() : nullptr) {}

  const void* operator()(const void* key, const void* value) {
    if (value == nullptr) return nullptr;
    if (!how_.mapper) return how_.predicate(key, value) ? value : nullptr;
    how_.mapper(key, value, *slot_);
    return slot_->get();
  }

 private:
  const Derivation& how_;
  std::unique_ptr<detail::Slot> slot_;
};

class DerivedTable final : public Operator {
 public:
  DerivedTable(const OperatorContext& context, const Derivation& how)
      : Operator(context), how_(how), derive_(how), derive_old_(how) {}

  TableView make_view() const override {
    return [rows = view_of(context().spec.parents.front()), derive = RowFunction(how_)](
               const void* key, Lookup how) mutable {
      const FoundRow row = rows(key, how);
      const void* value = derive(key, row.value);
      return value == nullptr ? FoundRow() : FoundRow{value, row.timestamp};
    };
  }

 private:
  void process(const Message& message) override {
    const bool with_old = context().spec.sends_old_values;
    Message derived = message;
    derived.value = derive_(message.key, message.value);
    derived.old_value = with_old ? derive_old_(message.key, message.old_value) : nullptr;
    // Only the old value can show that a delete changes nothing.
    if (with_old && how_.skips_needless_deletes && derived.value == nullptr &&
        derived.old_value == nullptr)
      return;
    forward(derived);
  }

  const Derivation& how_;
  RowFunction derive_;
  RowFunction derive_old_;
};

class StoredDerivedTable final : public StoredTable {
 public:
  StoredDerivedTable(const OperatorContext& context, const Derivation& how)
      : StoredTable(context), how_(how), derive_(how) {}

 private:
  void process(const Message& message) override {
    if (drop_if_outdated(message)) return;
    Message derived = message;
    derived.value = derive_(message.key, message.value);
    const BytesView key = encode_key(message).value_or("");
    if (context().spec.sends_old_values && how_.skips_needless_deletes &&
        derived.value == nullptr && !has_row(key))
      return;
    replace(key, derived);
  }

  const Derivation& how_;
  RowFunction derive_;
};

}  // namespace

OperatorFactory derived_table_operator(Derivation how) {
  return table_factory_of<StoredDerivedTable, DerivedTable>(std::move(how));
}

}  // namespace weir::operators
