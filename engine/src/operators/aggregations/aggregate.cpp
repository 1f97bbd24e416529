#include "operators/operators.hpp"
#include "operators/stored_table.hpp"

namespace weir::operators {
namespace {

class KeyAggregation final : public StoredTable {
 public:
  KeyAggregation(const OperatorContext& context, const detail::Compute& aggregator,
                 const detail::Initialize& initializer)
      : StoredTable(context, initializer), aggregator_(aggregator) {}

  bool reads_by_key() const override { return true; }
  void prefetch(std::span<const RecordView> records) override { prefetch_rows(records); }

 private:
  void process(const Message& message) override {
    const std::optional<BytesView> key = encode_key(message);
    if (!key || message.value == nullptr) {
      drop(key ? DropReason::null_value : DropReason::null_key);
    } else {
      fold(*key, message, [&](detail::Slot& row) { aggregator_(message.key, message.value, row); });
    }
  }

  const detail::Compute& aggregator_;
};

}  // namespace

OperatorFactory aggregate_operator(detail::Compute aggregator, detail::Initialize initializer) {
  return factory_of<KeyAggregation>(std::move(aggregator), std::move(initializer));
}

}  // namespace weir::operators
