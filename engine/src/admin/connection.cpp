#include "admin/connection.hpp"

#include <fmt/format.h>

#include <thread>

#include "base/time.hpp"
#include "production/runner.hpp"

namespace weir::admin {
namespace {

constexpr Duration retry_backoff{10};

}  // namespace

Connection::Connection(const config::Settings& settings)
    : timeout_(settings.startup_timeout),
      log_(kafka::connect_to_kafka(production::kafka_settings(settings), logger_)) {}

void Connection::retry(const std::function<Status()>& call, Duration extra) {
  production::SystemClock clock;
  const Duration timeout = saturating_sum(timeout_, extra);
  const Timestamp deadline = after(clock.steady(), timeout);
  for (;; std::this_thread::sleep_for(retry_backoff)) {
    const Status status = call();
    if (status.ok()) return;
    if (status.outcome != Outcome::retry) throw Error(status.message);
    if (clock.steady() >= deadline) {
      throw Error(fmt::format("gave up on the brokers after {} ms (see startup.timeout.ms): {}",
                              timeout.count(), status.message));
    }
  }
}

void Connection::delete_topics(std::span<const std::string> names) {
  retry([&] { return admin().delete_topics(names); });
  retry([&] {
    const auto left = admin().describe_topics(names);
    if (!left.ok() || left.value.empty()) return left.status;
    return Status::retry("topic '" + left.value.begin()->first + "' was deleted, but still shows");
  });
}

}  // namespace weir::admin
