#include "operators/operator.hpp"
#include "operators/operators.hpp"

namespace weir::operators {
namespace {

class CogroupInput final : public Operator {
 public:
  CogroupInput(const OperatorContext& context, const detail::Compute& aggregator, std::size_t input,
               bool aggregates_nulls)
      : Operator(context),
        aggregator_(aggregator),
        input_(input),
        aggregates_nulls_(aggregates_nulls) {}

 private:
  void process(const Message& message) override {
    const Contribution contribution{aggregator_, input_, message.value};
    Message paired = message;
    if (message.value != nullptr || aggregates_nulls_) paired.value = &contribution;
    forward(paired);
  }

  const detail::Compute& aggregator_;
  std::size_t input_;
  bool aggregates_nulls_;
};

}  // namespace

OperatorFactory cogroup_input_operator(detail::Compute aggregator, std::size_t input,
                                       bool aggregates_nulls) {
  return factory_of<CogroupInput>(std::move(aggregator), input, aggregates_nulls);
}

detail::Compute cogroup_aggregator() {
  return [](const void* key, const void* value, detail::Slot& row) {
    const auto& contribution = *static_cast<const Contribution*>(value);
    contribution.aggregator(key, contribution.value, row);
  };
}

}  // namespace weir::operators
