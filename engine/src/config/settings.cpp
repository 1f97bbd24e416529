#include "config/settings.hpp"

#include <absl/strings/str_split.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <limits>
#include <ranges>
#include <string_view>
#include <vector>

#include "base/address.hpp"
#include "base/names.hpp"
#include "base/numbers.hpp"
#include "base/time.hpp"
#include "config/values.hpp"
#include "weir/errors.hpp"
#include "weir/options.hpp"

namespace weir::config {
namespace {

constexpr std::int64_t int32_max = std::numeric_limits<std::int32_t>::max();
// A broker's default transaction.max.timeout.ms.
constexpr Duration longest_transaction{900'000};
// The longest that an output waits for its commit under at-least-once.
constexpr Duration longest_output_delay{100};

struct Value {
  const std::string& name;
  // The value before ${env:NAME} is expanded, so that an error can quote it without a secret.
  const std::string& given;
  std::string text = with_environment(name, given);

  [[noreturn]] void reject(std::string_view why) const {
    throw ConfigError(fmt::format("{} cannot be '{}': {}", name, given, why));
  }

  std::int64_t integer(std::int64_t low, std::int64_t high = never) const {
    const std::optional<std::int64_t> number = parse_integer<std::int64_t>(text);
    if (!number || *number < low || *number > high) {
      reject(high == never ? fmt::format("it must be a whole number, at least {}", low)
                           : fmt::format("it must be a whole number from {} to {}", low, high));
    }
    return *number;
  }

  Duration millis(std::int64_t low, std::int64_t high = never) const {
    return Duration(integer(low, high));
  }
  std::size_t bytes() const { return static_cast<std::size_t>(integer(0)); }

  const std::string& not_empty() const {
    if (text.empty()) reject("it must not be empty");
    return text;
  }

  const std::string& topic_name() const {
    if (const std::string why = why_not_a_topic_name(text); !why.empty()) reject(why);
    return text;
  }

  // The index of the text among `words`.
  std::size_t choice(std::initializer_list<std::string_view> words) const {
    const auto* found = std::ranges::find(words, text);
    if (found == words.end())
      reject(fmt::format("it must be {}", fmt::join(words.begin(), words.end(), " or ")));
    return static_cast<std::size_t>(found - words.begin());
  }
  std::size_t count(std::int64_t low, std::int64_t high) const {
    return static_cast<std::size_t>(integer(low, high));
  }
  void only(std::string_view supported) const {
    if (text != supported) reject(fmt::format("Weir supports only {}", supported));
  }
};

// Settings, plus the given values of those whose defaults depend on other settings.
struct Draft : Settings {
  std::optional<Duration> given_transaction_timeout;
  std::optional<Duration> given_shutdown_timeout;
  std::optional<Duration> given_query_lease;
  Duration topic_retention{0};
  // The handlers that were given as a Java LogAndContinue class.
  std::vector<OnError ErrorPolicy::*> continuing;
};

struct Rule {
  std::string_view name;
  void (*apply)(Draft&, const Value&);
};

void set_guarantee(Draft& draft, const Value& value) {
  draft.exactly_once = value.choice({guarantee_name(false), guarantee_name(true)}) == 1;
}

template <OnError ErrorPolicy::* handler>
void set_handler(Draft& draft, const Value& value) {
  const auto is_java = [&](std::string_view name) {
    return value.text.starts_with("org.apache.kafka.streams.errors." + std::string(name)) &&
           value.text.ends_with("ExceptionHandler");
  };
  std::erase(draft.continuing, handler);
  if (is_java("LogAndContinue")) {
    draft.continuing.push_back(handler);
  } else if (is_java("LogAndFail") || is_java("DefaultProduction")) {
    draft.errors.*handler = OnError::fail;
  } else {
    draft.errors.*handler = static_cast<OnError>(value.choice({"fail", "skip", "dead_letter"}));
  }
}

void set_offset_reset(Draft& draft, const Value& value) {
  draft.offset_reset = static_cast<OffsetReset>(value.choice({"earliest", "latest", "none"}));
}

// A call to the brokers can take a few seconds.
void set_longest_step(Draft& draft, const Value& value) { draft.longest_step = value.millis(5000); }

void set_endpoint(Draft& draft, const Value& value) {
  if (!parse_address(value.text)) value.reject("it must be HOST:PORT");
  draft.endpoint = value.text;
}

// The value is a secret, so no error quotes it.
void set_login(Draft& draft, const Value& value) {
  const std::optional<Login> login = login_in(value.text);
  if (!login) {
    throw ConfigError(
        "sasl.jaas.config must name PlainLoginModule or ScramLoginModule, with just a username and "
        "a password. For anything else, use librdkafka's sasl.* properties.");
  }
  draft.client["sasl.username"] = login->username;
  draft.client["sasl.password"] = login->password;
}

void set_additional_retention(Draft& draft, const Value& value) {
  const Duration period = value.millis(-1);
  draft.additional_window_retention = period.count() < 0 ? Duration::max() : period;
}

void set_accepted_losses(Draft& draft, const Value& value) {
  const std::vector<std::string> names =
      absl::StrSplit(value.text, absl::ByAnyChar(", \t\n\v\f\r"), absl::SkipEmpty());
  for (const std::string& name : names) {
    if (!why_not_a_topic_name(name).empty())
      value.reject("it must be names of stores or repartition topics, with commas between them");
    draft.accepted_losses.insert(name);
  }
}

void set_idle_advance(Draft& draft, const Value& value) {
  const Duration period = value.millis(-1);
  if (period.count() == 0) value.reject("it must be at least 1, or -1 for off");
  draft.idle_advance = period.count() < 0 ? std::nullopt : std::optional(period);
}

void set_replication(Draft& draft, const Value& value) {
  draft.replication_factor = static_cast<std::int32_t>(value.integer(-1, 32'767));
  if (draft.replication_factor == 0) value.reject("it must be at least 1, or -1 for the broker's");
}

void set_cache(Draft& draft, const Value& value) { draft.cache_bytes = value.bytes(); }

void set_session(Draft& draft, const Value& value) {
  draft.session_timeout = value.millis(1, 3'600'000);
}

void set_transaction(Draft& draft, const Value& value) {
  draft.given_transaction_timeout = value.millis(1000, int32_max);
}

void to_client(Draft& draft, const Value& value) { draft.client[value.name] = value.not_empty(); }
void set_heartbeat(Draft& draft, const Value& value) {
  draft.consumer["heartbeat.interval.ms"] = std::to_string(value.integer(1, 3'600'000));
}
void to_producer(Draft& draft, const Value& value) { draft.producer[value.name] = value.text; }

constexpr auto rules = std::to_array<Rule>({
    {"application.id", [](Draft& d, const Value& v) { d.application_id = v.topic_name(); }},
    {"client.id", [](Draft& d, const Value& v) { d.client_id = v.topic_name(); }},
    {"state.dir", [](Draft& d, const Value& v) { d.state_dir = v.not_empty(); }},
    {"application.version",
     [](Draft& d, const Value& v) { d.application_version = v.topic_name(); }},
    {guarantee_property, set_guarantee},
    {"default.deserialization.exception.handler", set_handler<&ErrorPolicy::deserialization>},
    {"deserialization.exception.handler", set_handler<&ErrorPolicy::deserialization>},
    {"processing.exception.handler", set_handler<&ErrorPolicy::processing>},
    {"default.production.exception.handler", set_handler<&ErrorPolicy::production>},
    {"production.exception.handler", set_handler<&ErrorPolicy::production>},
    {"errors.dead.letter.queue.topic.name",
     [](Draft& d, const Value& v) { d.errors.dead_letter_topic = v.topic_name(); }},
    {"uncaught.exception.handler",
     [](Draft& d, const Value& v) {
       d.replaces_workers = v.choice({"shutdown_client", "replace_thread"}) == 1;
     }},
    {"max.poll.interval.ms", set_longest_step},
    {"consumer.max.poll.interval.ms", set_longest_step},
    {"commit.interval.ms", [](Draft& d, const Value& v) { d.commit_interval = v.millis(0); }},
    {"transaction.timeout.ms", set_transaction},
    {"producer.transaction.timeout.ms", set_transaction},
    {"session.timeout.ms", set_session},
    {"consumer.session.timeout.ms", set_session},
    {"task.timeout.ms", [](Draft& d, const Value& v) { d.task_timeout = v.millis(1); }},
    {"startup.timeout.ms", [](Draft& d, const Value& v) { d.startup_timeout = v.millis(1); }},
    {"shutdown.timeout.ms",
     [](Draft& d, const Value& v) { d.given_shutdown_timeout = v.millis(1); }},
    {"cache.max.bytes.buffering", set_cache},
    {"statestore.cache.max.bytes", set_cache},
    {"statestore.uncommitted.max.bytes",
     [](Draft& d, const Value& v) { d.uncommitted_bytes = v.bytes(); }},
    {"input.buffer.max.bytes", [](Draft& d, const Value& v) { d.input_buffer_bytes = v.bytes(); }},
    {"statestore.scan.page.rows",
     [](Draft& d, const Value& v) { d.sizes.page_rows = v.count(1, int32_max); }},
    {"statestore.buffer.max.entries",
     [](Draft& d, const Value& v) { d.sizes.buffer_entries = v.count(1, int32_max); }},
    {"step.max.records",
     [](Draft& d, const Value& v) {
       d.sizes.step_records = static_cast<int>(v.integer(1, int32_max));
     }},
    {"replication.factor", set_replication},
    {"windowstore.changelog.additional.retention.ms", set_additional_retention},
    {"topic.retention.ms", [](Draft& d, const Value& v) { d.topic_retention = v.millis(-1); }},
    {"num.stream.threads", [](Draft& d, const Value& v) { d.workers = v.count(1, 256); }},
    {"num.standby.replicas",
     [](Draft& d, const Value& v) { d.standby_replicas = v.count(0, 1000); }},
    {"max.warmup.replicas",
     [](Draft& d, const Value& v) { d.max_warmups = v.count(0, int32_max); }},
    {"acceptable.recovery.lag", [](Draft& d, const Value& v) { d.acceptable_lag = v.integer(0); }},
    {"scheduled.rebalance.max.delay.ms",
     [](Draft& d, const Value& v) { d.restart_delay = v.millis(0, 86'400'000); }},
    {"state.cleanup.delay.ms", [](Draft& d, const Value& v) { d.cleanup_delay = v.millis(0); }},
    {"application.server", set_endpoint},
    {"query.lease.ms", [](Draft& d, const Value& v) { d.given_query_lease = v.millis(100); }},
    {"repartition.purge.interval.ms",
     [](Draft& d, const Value& v) { d.purge_interval = v.millis(0); }},
    {"rocksdb.memory.max.bytes",
     [](Draft& d, const Value& v) { d.rocksdb_bytes = v.count(4 << 20, never); }},
    {"sasl.jaas.config", set_login},
    {"max.task.idle.ms", [](Draft& d, const Value& v) { d.max_task_idle = v.millis(-1); }},
    {"idle.advance.ms", set_idle_advance},
    {accepted_losses_property, set_accepted_losses},
    {"auto.offset.reset", set_offset_reset},
    {"consumer.auto.offset.reset", set_offset_reset},
    {"topology.optimization", [](Draft&, const Value& v) { v.only("none"); }},
    {"bootstrap.servers", to_client},
    {"security.protocol", to_client},
    {"heartbeat.interval.ms", set_heartbeat},
    {"consumer.heartbeat.interval.ms", set_heartbeat},
    {"producer.message.max.bytes",
     [](Draft& d, const Value& v) { d.max_record_bytes = v.count(1000, 1'000'000'000); }},
    {"linger.ms", to_producer},
    {"batch.size", to_producer},
    {"compression.type", to_producer},
});

// As in Kafka Streams, a name with a client's prefix overrides one without, and a new name an old
// one.
constexpr auto synonyms = std::to_array<std::array<std::string_view, 2>>({
    {"statestore.cache.max.bytes", "cache.max.bytes.buffering"},
    {"deserialization.exception.handler", "default.deserialization.exception.handler"},
    {"production.exception.handler", "default.production.exception.handler"},
    {"consumer.auto.offset.reset", "auto.offset.reset"},
    {"consumer.heartbeat.interval.ms", "heartbeat.interval.ms"},
    {"consumer.max.poll.interval.ms", "max.poll.interval.ms"},
    {"consumer.session.timeout.ms", "session.timeout.ms"},
    {"producer.batch.size", "batch.size"},
    {"producer.compression.type", "compression.type"},
    {"producer.linger.ms", "linger.ms"},
    {"producer.transaction.timeout.ms", "transaction.timeout.ms"},
});

void apply(Draft& draft, const Value& value) {
  if (const auto* rule = std::ranges::find(rules, value.name, &Rule::name); rule != rules.end()) {
    rule->apply(draft, value);
    return;
  }
  if (value.name.starts_with("ssl.") || value.name.starts_with("sasl.")) {
    draft.client[value.name] = value.text;
    return;
  }
  const std::array<std::pair<std::string_view, Properties*>, 4> prefixes = {{
      {"consumer.", &draft.consumer},
      {"producer.", &draft.producer},
      {"admin.", &draft.admin},
      {"topic.", &draft.topic},
  }};
  for (const auto& [prefix, properties] : prefixes) {
    if (value.name.starts_with(prefix) && value.name != prefix) {
      (*properties)[value.name.substr(prefix.size())] = value.text;
      return;
    }
  }
  const auto names = rules | std::views::transform(&Rule::name);
  const std::vector<std::string> known(names.begin(), names.end());
  throw ConfigError(
      fmt::format("unknown config key '{}'.{}", value.name, suggest(value.name, known)));
}

// A transaction stays open for a commit interval, so it must be allowed to last longer than that.
void fit_commits_into_transactions(Draft& draft) {
  if (!draft.given_transaction_timeout) {
    draft.commit_interval = std::min(draft.commit_interval, longest_transaction / 2);
    draft.transaction_timeout = std::max(draft.transaction_timeout, 2 * draft.commit_interval);
  } else if (draft.transaction_timeout <= draft.commit_interval) {
    throw ConfigError(fmt::format(
        "transaction.timeout.ms ({}) must be above commit.interval.ms ({}), or every transaction "
        "would time out before its commit",
        draft.transaction_timeout.count(), draft.commit_interval.count()));
  }
}

void require_heartbeats_within_session(const Draft& draft) {
  const auto given = draft.consumer.find("heartbeat.interval.ms");
  if (given == draft.consumer.end() || Duration(std::stoll(given->second)) < draft.session_timeout)
    return;
  throw ConfigError(fmt::format("heartbeat.interval.ms ({}) must be below session.timeout.ms ({})",
                                given->second, draft.session_timeout.count()));
}

// As in Kafka Streams, a LogAndContinue handler also writes to the dead-letter topic, if there is
// one.
void settle_dead_letters(Draft& draft) {
  ErrorPolicy& errors = draft.errors;
  const bool has_topic = !errors.dead_letter_topic.empty();
  for (const auto handler : draft.continuing)
    errors.*handler = has_topic ? OnError::dead_letter : OnError::skip;
  const bool needed =
      std::ranges::count(std::array{errors.deserialization, errors.processing, errors.production},
                         OnError::dead_letter) > 0;
  if (needed && !has_topic)
    throw ConfigError(
        "a handler is dead_letter, so errors.dead.letter.queue.topic.name must be set");
  if (has_topic && !needed) {
    throw ConfigError(
        "errors.dead.letter.queue.topic.name is set, but nothing would be written there. Set "
        "deserialization.exception.handler, processing.exception.handler or "
        "production.exception.handler to dead_letter.");
  }
}

}  // namespace

void check_property(const std::string& name, const std::string& value) {
  Draft scratch;
  apply(scratch, {name, value});
}

std::span<const std::string_view> synonyms_of(std::string_view name) {
  for (const auto& names : synonyms) {
    if (std::ranges::count(names, name) > 0) return names;
  }
  return {};
}

void override_with(Config& config, const PropertyList& properties) {
  Config changed = config;
  for (const bool goes_first : {false, true}) {
    for (const auto& [name, value] : properties) {
      const auto names = synonyms_of(name);
      if (goes_first == (!names.empty() && names.front() == name)) changed.set(name, value);
    }
  }
  config = std::move(changed);
}

bool is_exactly_once(const Config& config) {
  Draft draft;
  const auto given = config.properties().find(guarantee_property);
  if (given != config.properties().end()) set_guarantee(draft, {given->first, given->second});
  return draft.exactly_once;
}

ErrorPolicy error_policy_of(Config config) {
  return Settings::from(config.set("application.id", "app")).errors;
}

Settings Settings::from(const Config& config) {
  Draft draft;
  for (const auto& [name, value] : config.properties()) apply(draft, {name, value});
  if (draft.application_id.empty()) throw ConfigError("application.id is not set");
  if (draft.client_id.empty()) draft.client_id = draft.application_id;
  draft.transaction_timeout = draft.given_transaction_timeout.value_or(Duration(10'000));
  draft.shutdown_timeout =
      draft.given_shutdown_timeout.value_or(draft.session_timeout + Duration(20'000));
  draft.query_lease = draft.given_query_lease.value_or(draft.session_timeout);
  if (draft.exactly_once) fit_commits_into_transactions(draft);
  draft.transaction_interval = draft.exactly_once
                                   ? draft.commit_interval
                                   : std::min(draft.commit_interval, longest_output_delay);
  // Brokers delete nothing by time, so this can only ask Weir to keep windows for longer.
  draft.additional_window_retention =
      draft.topic_retention.count() < 0
          ? Duration::max()
          : std::max(draft.additional_window_retention, draft.topic_retention);
  require_heartbeats_within_session(draft);
  settle_dead_letters(draft);
  return static_cast<const Settings&>(draft);
}

}  // namespace weir::config
