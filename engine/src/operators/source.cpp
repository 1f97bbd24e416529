#include "operators/source.hpp"

#include <fmt/format.h>

#include "operators/operators.hpp"

namespace weir {
namespace {

const void* decode(Coder& coder, std::optional<BytesView> bytes, std::string_view part) {
  try {
    return coder.decode(bytes);
  } catch (const std::exception& error) {
    throw SerdeError(fmt::format("its {} cannot be decoded: {}", part, error.what()));
  }
}

}  // namespace

Source::Source(const OperatorContext& context)
    : Operator(context), key_(context.spec.key), value_(context.spec.value) {}

void Source::consume(const RecordView& record) {
  const Layout& layout = context().layout;
  const Origin origin{layout.topic(layout.topic_of(context().id)).name, context().task.partition,
                      record.offset, record.headers};
  try {
    if (record.timestamp < 0) throw Error("it has no timestamp, or a negative one");
    process({.key = decode(key_, record.key, "key"),
             .value = decode(value_, record.value, "value"),
             .timestamp = record.timestamp,
             .origin = &origin});
  } catch (...) {
    fail(origin);
  }
}

OperatorFactory source_operator() {
  return [](const OperatorContext& context) { return std::make_unique<Source>(context); };
}

}  // namespace weir
