// A table's filter and map_values. With no store, a lookup applies the function to the parent's
// row again.
#include "operators/operators.hpp"
#include "operators/stored_table.hpp"

namespace weir::operators {
namespace {

class TableFilter final : public Operator {
 public:
  TableFilter(const OperatorContext& context, const detail::Predicate& predicate,
              bool versioned_input)
      : Operator(context), predicate_(predicate), versioned_input_(versioned_input) {}

  TableView make_view() const override {
    return [this, rows = view_of(context().spec.parents.front())](const void* key,
                                                                  Lookup how) mutable {
      const FoundRow row = rows(key, how);
      return kept(key, row.value) == nullptr ? FoundRow() : row;
    };
  }

 private:
  void process(const Message& message) override {
    const bool with_old = context().spec.sends_old_values;
    Message filtered = message;
    filtered.value = kept(message.key, message.value);
    filtered.old_value = with_old ? kept(message.key, message.old_value) : nullptr;
    // Only the old value can show that a delete changes nothing. In a versioned table even such a
    // delete matters, for its timestamp.
    if (with_old && !versioned_input_ && filtered.value == nullptr && filtered.old_value == nullptr)
      return;
    forward(filtered);
  }

  const void* kept(const void* key, const void* value) const {
    return value != nullptr && predicate_(key, value) ? value : nullptr;
  }

  const detail::Predicate& predicate_;
  bool versioned_input_;
};

class TableMap final : public Operator {
 public:
  TableMap(const OperatorContext& context, const detail::Compute& mapper,
           detail::MakeSlot make_slot)
      : Operator(context),
        mapper_(mapper),
        value_(make_slot()),
        old_value_(make_slot()),
        make_slot_(make_slot) {}

  TableView make_view() const override {
    return [this, rows = view_of(context().spec.parents.front()), slot = make_slot_()](
               const void* key, Lookup how) mutable {
      const FoundRow row = rows(key, how);
      const void* value = map(key, row.value, *slot);
      return value == nullptr ? FoundRow() : FoundRow{value, row.timestamp};
    };
  }

 private:
  void process(const Message& message) override {
    Message mapped = message;
    mapped.value = map(message.key, message.value, *value_);
    mapped.old_value = context().spec.sends_old_values
                           ? map(message.key, message.old_value, *old_value_)
                           : nullptr;
    forward(mapped);
  }

  const void* map(const void* key, const void* value, detail::Slot& into) const {
    if (value == nullptr) return nullptr;
    mapper_(key, value, into);
    return into.get();
  }

  const detail::Compute& mapper_;
  std::unique_ptr<detail::Slot> value_;
  std::unique_ptr<detail::Slot> old_value_;
  detail::MakeSlot make_slot_;
};

class StoredFilter final : public StoredTable {
 public:
  StoredFilter(const OperatorContext& context, const detail::Predicate& predicate,
               bool versioned_input)
      : StoredTable(context), predicate_(predicate), versioned_input_(versioned_input) {}

 private:
  void process(const Message& message) override {
    if (drop_if_outdated(message)) return;
    const BytesView key = encode_key(message).value_or("");
    Message filtered = message;
    if (message.value != nullptr && !predicate_(message.key, message.value))
      filtered.value = nullptr;
    if (context().spec.sends_old_values && !versioned_input_ && filtered.value == nullptr &&
        !has_row(key))
      return;
    replace(key, filtered);
  }

  const detail::Predicate& predicate_;
  bool versioned_input_;
};

class StoredMap final : public StoredTable {
 public:
  StoredMap(const OperatorContext& context, const detail::Compute& mapper,
            detail::MakeSlot make_slot)
      : StoredTable(context), mapper_(mapper), mapped_(make_slot()) {}

 private:
  void process(const Message& message) override {
    if (drop_if_outdated(message)) return;
    mapped_->clear();
    if (message.value != nullptr) mapper_(message.key, message.value, *mapped_);
    Message mapped = message;
    mapped.value = mapped_->get();
    replace(encode_key(message).value_or(""), mapped);
  }

  const detail::Compute& mapper_;
  std::unique_ptr<detail::Slot> mapped_;
};

}  // namespace

OperatorFactory table_filter_operator(detail::Predicate predicate, bool versioned_input) {
  return table_factory_of<StoredFilter, TableFilter>(std::move(predicate), versioned_input);
}

OperatorFactory table_map_operator(detail::Compute mapper, detail::MakeSlot make_slot) {
  return table_factory_of<StoredMap, TableMap>(std::move(mapper), make_slot);
}

}  // namespace weir::operators
