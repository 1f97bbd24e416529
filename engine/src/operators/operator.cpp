#include "operators/operator.hpp"

#include <fmt/format.h>

namespace weir {

void Operator::receive(const Message& message) {
  if (context_.store != nullptr) {
    context_.observer.record_reached(context_.task, context_.id, message.timestamp,
                                     message.key != nullptr, *message.origin);
  }
  try {
    process(message);
  } catch (...) {
    fail(*message.origin);
  }
}

void Operator::advance(Timestamp time) {
  context_.observer.time_reached(context_.task, context_.id, time);
  try {
    on_advance(time);
  } catch (...) {
    fail({});
  }
}

std::unique_ptr<TableView> Operator::make_view() const {
  throw TopologyError(
      fmt::format("node '{}' is looked up in, but gives no table", context_.spec.name));
}

void Operator::fail(const Origin& origin) const {
  std::string cause = "it threw something that is no std::exception";
  bool passing = false;
  try {
    throw;
  } catch (const ProcessingError&) {
    throw;  // A node further down has named itself.
  } catch (const RetryableError& error) {
    cause = error.what();
    passing = true;
  } catch (const std::exception& error) {
    cause = error.what();
  } catch (...) {  // NOLINT(bugprone-empty-catch): `cause` says so already
  }
  const std::string place =
      origin.topic.empty()
          ? fmt::format("in task {}, with no record in hand", to_string(context_.task))
          : fmt::format("of topic '{}', partition {}", origin.topic, origin.partition);
  const std::string message = fmt::format(
      "node '{}' failed {}{}: {}", context_.spec.name,
      origin.topic.empty() ? "" : fmt::format("on the record at offset {} ", origin.offset), place,
      cause);
  if (passing) throw PassingFailure(message, context_.task, origin);
  std::throw_with_nested(ProcessingError(message));
}

}  // namespace weir
