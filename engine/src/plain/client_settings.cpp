#include "plain/client_settings.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <limits>
#include <ranges>
#include <vector>

#include "base/names.hpp"
#include "base/numbers.hpp"
#include "weir/errors.hpp"

namespace weir::plain {
namespace {

using Names = std::vector<std::string>;

const Names consumer_names{"auto.commit.interval.ms",
                           "auto.offset.reset",
                           "client.id",
                           "default.api.timeout.ms",
                           "enable.auto.commit",
                           "group.id",
                           "isolation.level",
                           "max.poll.interval.ms",
                           "max.poll.records",
                           "partition.assignment.strategy",
                           "session.timeout.ms"};
const Names producer_names{"client.id", "max.block.ms", "partitioner", "transaction.timeout.ms",
                           "transactional.id"};

class Reader {
 public:
  Reader(std::string_view client, const Properties& properties, const Names& known)
      : properties_(properties) {
    for (const auto& [name, value] : properties) {
      if (std::ranges::count(known, name) > 0) continue;
      throw ConfigError(fmt::format(
          "a {} has no property '{}'.{} Those for connecting and tuning go to connect().", client,
          name, suggest(name, known)));
    }
  }

  std::string text(const std::string& name, const std::string& otherwise = {}) const {
    const auto found = properties_.find(name);
    if (found == properties_.end()) return otherwise;
    if (found->second.empty()) throw ConfigError(fmt::format("{} is empty", name));
    return found->second;
  }

  std::int64_t number(const std::string& name, std::int64_t otherwise, std::int64_t least,
                      std::int64_t most = std::numeric_limits<std::int32_t>::max()) const {
    const std::string given = text(name, std::to_string(otherwise));
    const std::optional<std::int64_t> number = parse_integer<std::int64_t>(given);
    if (number && *number >= least && *number <= most) return *number;
    throw ConfigError(
        fmt::format("{} is '{}', not a whole number from {} to {}", name, given, least, most));
  }

  // The first is the default.
  template <class T>
  T choice(const std::string& name,
           std::initializer_list<std::pair<std::string_view, T>> choices) const {
    const std::string given = text(name, std::string(choices.begin()->first));
    for (const auto& [spelling, value] : choices) {
      if (spelling == given) return value;
    }
    throw ConfigError(fmt::format("{} is '{}', but can only be: {}", name, given,
                                  fmt::join(std::views::keys(choices), "; ")));
  }

 private:
  const Properties& properties_;
};

GroupSubscription read_subscription(const Reader& read, const std::string& process_name) {
  // The bounds are librdkafka's, so that no test passes on what it refuses.
  GroupSubscription subscription{
      .group = read.text("group.id"),
      .client_id = read.text("client.id", process_name),
      .strategy = read.choice<Strategy>("partition.assignment.strategy",
                                        {{"range", Strategy::range},
                                         {"roundrobin", Strategy::roundrobin},
                                         {"range,roundrobin", Strategy::range}}),
      .session_timeout = Duration(read.number("session.timeout.ms", 45'000, 1, 3'600'000)),
      .max_poll_interval = Duration(read.number("max.poll.interval.ms", 300'000, 1, 86'400'000))};
  if (subscription.group.empty()) throw ConfigError("a consumer needs a group.id");
  if (subscription.max_poll_interval < subscription.session_timeout) {
    throw ConfigError(
        fmt::format("max.poll.interval.ms is {}, below session.timeout.ms, which is {}",
                    subscription.max_poll_interval.count(), subscription.session_timeout.count()));
  }
  return subscription;
}

}  // namespace

ConsumerSettings consumer_settings(const Properties& properties, const std::string& process_name) {
  const Reader read("consumer", properties, consumer_names);
  read.choice<bool>("isolation.level", {{"read_committed", true}});
  const auto reset = read.choice<Reset>("auto.offset.reset", {{"earliest", Reset::earliest},
                                                              {"latest", Reset::latest},
                                                              {"none", Reset::none},
                                                              // librdkafka's spellings.
                                                              {"largest", Reset::latest},
                                                              {"end", Reset::latest},
                                                              {"smallest", Reset::earliest},
                                                              {"beginning", Reset::earliest},
                                                              {"error", Reset::none}});
  return {
      .subscription = read_subscription(read, process_name),
      .auto_commit = read.choice<bool>("enable.auto.commit", {{"true", true}, {"false", false}}),
      .auto_commit_interval = Duration(read.number("auto.commit.interval.ms", 5'000, 0)),
      .without_offset = reset,
      // Only the user can choose to skip a gap.
      .out_of_range = properties.contains("auto.offset.reset") ? reset : Reset::none,
      .max_poll_records = static_cast<std::size_t>(read.number("max.poll.records", 500, 1)),
      .call_timeout = Duration(read.number("default.api.timeout.ms", 60'000, 1))};
}

ProducerSettings producer_settings(const Properties& properties, const std::string& process_name) {
  const Reader read("producer", properties, producer_names);
  return {.options = {.name = read.text("transactional.id", read.text("client.id", process_name)),
                      .transactional = properties.contains("transactional.id"),
                      .transaction_timeout =
                          Duration(read.number("transaction.timeout.ms", 60'000, 1'000))},
          .partitions_by_crc32 = read.choice<bool>(
              "partitioner", {{"murmur2_random", false}, {"consistent_random", true}}),
          .call_timeout = Duration(read.number("max.block.ms", 60'000, 1))};
}

bool is_client_property(const std::string& name) {
  return std::ranges::count(consumer_names, name) + std::ranges::count(producer_names, name) > 0;
}

}  // namespace weir::plain
