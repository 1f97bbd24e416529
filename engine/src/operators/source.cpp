#include "operators/source.hpp"

#include <fmt/format.h>

#include "operators/operators.hpp"

namespace weir {
namespace {

const void* decode(Coder& coder, std::optional<BytesView> bytes, const SerdeContext& context) {
  const auto in_words = [&](const std::exception& error) {
    return fmt::format("its {} cannot be decoded: {}", context.is_key ? "key" : "value",
                       error.what());
  };
  try {
    return coder.decode(bytes, context);
  } catch (const RetryableError& error) {
    throw RetryableError(in_words(error));
  } catch (const std::exception& error) {
    throw SerdeError(in_words(error));
  }
}

}  // namespace

Source::Source(const OperatorContext& context)
    : Operator(context),
      key_(context.spec.key),
      value_(context.spec.value),
      origin_{.topic = context.layout.topic_name_of(context.id)} {}

Timestamp Source::read(const RecordView& record, std::int32_t partition,
                       Timestamp partition_time) try {
  origin_ = {origin_.topic, partition, record.offset, record.headers};
  try {
    const NodeSpec& spec = context().spec;
    if (record.timestamp < 0 && !spec.extractor && !spec.global)
      throw Error("it has no timestamp, or a negative one");
    undecodable_ = !decode_message(record);
    // It moves no clock.
    if (undecodable_) return no_timestamp;
    if (spec.extractor) message_.timestamp = spec.extractor(as_record(message_), partition_time);
    // Time means nothing to a global store.
    if (spec.global) message_.timestamp = std::max<Timestamp>(message_.timestamp, 0);
    return message_.timestamp;
  } catch (...) {
    fail(origin_);
  }
} catch (const PassingFailure& failure) {
  throw UnreadRecord(failure);
}

bool Source::decode_message(const RecordView& record) {
  try {
    message_ = {.key = decode(key_, record.key, {origin_.topic, true, record.headers}),
                .value = decode(value_, record.value, {origin_.topic, false, record.headers}),
                .timestamp = record.timestamp,
                .origin = &origin_};
    return true;
  } catch (const SerdeError&) {
    if (!context().shared.skips_undecodable) throw;
    return false;
  }
}

void Source::deliver(const RecordView& record) {
  origin_.headers = record.headers;
  if (undecodable_) {
    drop(DropReason::undecodable);
  } else if (message_.timestamp < 0) {
    drop(DropReason::negative_timestamp);
  } else {
    process(message_);
  }
}

OperatorFactory source_operator() {
  return [](const OperatorContext& context) { return std::make_unique<Source>(context); };
}

}  // namespace weir
