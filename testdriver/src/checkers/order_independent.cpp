// The run's input goes through healthy clusters again: one record at a time with no cache, and then
// a partition at a time, in two opposite orders. So each pair of partitions is tried both ways.
// Each order is tried as producers that trail each other, and as one backlog that is fetched that
// way.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <span>

#include "checkers/checkers.hpp"
#include "checkers/evidence/event_times.hpp"
#include "checkers/evidence/outputs.hpp"
#include "topologies/applications.hpp"

namespace weir::checkers {
namespace {

using Input = journal::Journal::Input;
// Each is dealt with before the next one comes.
using Batches = std::vector<std::vector<Input>>;
struct Feed {
  Batches batches;
  // If any: there is one batch, which is in the log before the start, and is fetched in this order.
  std::span<const broker::Partition* const> backlog_order;
};
// By topic and key.
using LastValues = std::map<std::pair<std::string, Bytes>, Bytes>;

LastValues last_values(const topologies::Application& application) {
  LastValues values;
  for (const auto& [sink, entry] : outputs_of(application)) {
    const Record& record = entry->record;
    if (!record.key) continue;
    if (record.value) {
      values.insert_or_assign({sink->topic, *record.key}, *record.value);
    } else {
      values.erase({sink->topic, *record.key});
    }
  }
  return values;
}

// Stretches of the input, over each of which event time moves by at most `lag`.
Batches stretches_of(const topologies::Application& application, std::optional<Duration> lag) {
  const std::vector<Timestamp> times = event_time_after_each_input(application);
  Batches stretches;
  Timestamp began = 0;
  for (std::size_t i = 0; i < times.size(); ++i) {
    if (stretches.empty() || (lag && times[i] - began > lag->count())) {
      stretches.emplace_back();
      began = times[i];
    }
    stretches.back().push_back(application.journal().inputs[i]);
  }
  return stretches;
}

// Two sets can be equal, and be written in different orders.
bool are_equal(const NodeSpec& sink, BytesView first, BytesView second) {
  if (first == second) return true;
  operators::Coder one(sink.value);
  operators::Coder other(sink.value);
  try {
    const void* a = one.decode(first, {sink.topic});
    const void* b = other.decode(second, {sink.topic});
    return a != nullptr && b != nullptr && sink.value->equal(a, b) == true;
  } catch (const std::exception&) {
    return false;
  }
}

// Whether the run itself owes the same results: nothing but order and timing can have swayed it.
bool is_comparable(const topologies::Application& application, std::optional<Duration> lag) {
  const journal::Journal& journal = application.journal();
  if (!application.any_live() || journal.any_task_advanced || !journal.rewinds.empty() ||
      application.settings().max_task_idle.count() > 0 ||
      (!application.settings().exactly_once && journal.may_repeat()) ||
      std::ranges::any_of(journal.calls, [](const auto& call) { return call.error != nullptr; }))
    return false;
  for (const journal::Attempt& attempt : journal.attempts) {
    using enum journal::TaskEvent::Kind;
    for (const journal::TaskEvent& event : attempt.events) {
      if (event.kind == alarm_fired || event.kind == clock_read) return false;
    }
  }
  const std::vector<Timestamp> times = event_time_after_each_input(application);
  Timestamp rested_at = 0;
  for (std::size_t i = 0; lag && i < times.size(); ++i) {
    if (journal.inputs[i].after_rest) rested_at = times[i];
    if (times[i] - rested_at > lag->count()) return false;
  }
  return true;
}

class Comparison {
 public:
  Comparison(const topologies::Application& application, const Evidence& evidence,
             Findings& findings)
      : application_(application), evidence_(evidence), findings_(findings) {}

  void run() {
    Batches singly;
    for (const Input& input : application_.journal().inputs) singly.push_back({input});
    Config uncached = application_.options().config;
    uncached.set("statestore.cache.max.bytes", "0");
    const std::optional<LastValues> expected = results({singly}, uncached, one_at_a_time);
    if (!expected) return;

    std::vector<const broker::Partition*> order;
    for (const Input& input : application_.journal().inputs) {
      if (std::ranges::count(order, input.log->name(), &broker::Partition::name) == 0)
        order.push_back(input.log);
    }
    compare_by_partition(order, *expected);
    std::ranges::reverse(order);
    if (order.size() > 1) compare_by_partition(order, *expected);
    if (is_comparable(application_, evidence_.checks.partition_lag))
      compare(*expected, last_values(application_), "in this run");
  }

 private:
  static constexpr std::string_view one_at_a_time = "when each record is dealt with as it comes";

  void compare_by_partition(std::span<const broker::Partition* const> order,
                            const LastValues& expected) {
    Batches batches;
    for (const auto& stretch : stretches_of(application_, evidence_.checks.partition_lag)) {
      for (const broker::Partition* log : order) {
        std::ranges::copy_if(stretch, std::back_inserter(batches.emplace_back()),
                             [&](const Input& input) { return input.log->name() == log->name(); });
      }
    }
    std::vector<std::string> names;
    for (const broker::Partition* log : order)
      names.push_back(fmt::format("{}/{}", log->name().topic, log->name().partition));
    const std::string words =
        order.size() == 1
            ? "when several records are read between two commits"
            : fmt::format("when the partitions are read in the order {}", fmt::join(names, ", "));
    compare_feed({batches}, expected, words);
    // An outage makes a backlog however little the producers trail each other.
    const std::deque<Input>& all = application_.journal().inputs;
    compare_feed({{{all.begin(), all.end()}}, order}, expected,
                 fmt::format("when all of the input is one backlog, fetched in the order {}",
                             fmt::join(names, ", ")));
  }

  void compare_feed(const Feed& feed, const LastValues& expected, const std::string& words) {
    if (findings_.failure()) return;
    if (const auto actual = results(feed, application_.options().config, words))
      compare(expected, *actual, words);
    const kernel::Trace::Reader& story = application_.world().trace().readers().story;
    if (!findings_.failure() || !story) return;
    story("then the same input again, " + words + ":");
    for (const std::string& line : story_) story("  " + line);
  }

  void play(const Feed& feed, topologies::Application& application) {
    if (feed.backlog_order.empty()) {
      application.start(0);
      application.world().settle();
    }
    story_.clear();
    for (const std::vector<Input>& batch : feed.batches) {
      for (const Input& input : batch) {
        const Record& record = input.log->at(input.offset).record;
        application.world().produce({input.log->name().topic, record.key, record.value,
                                     record.timestamp, input.log->name().partition,
                                     record.headers});
      }
      application.world().settle();
    }
    if (feed.backlog_order.empty()) return;
    for (const broker::Partition* log : feed.backlog_order) {
      // No task starts before the global stores are full.
      const TopicLayout* topic = application.topic(log->name().topic);
      application.world().brokers().withhold(log->name(), topic != nullptr && !topic->global);
    }
    application.start(0);
    for (const broker::Partition* log : feed.backlog_order) {
      application.world().brokers().withhold(log->name(), false);
      application.world().settle();
    }
  }

  // Nothing if the instance stopped.
  std::optional<LastValues> results(const Feed& feed, const Config& config, std::string_view when) {
    topologies::ApplicationOptions options{application_.topology(), config};
    // The input may have gone to partitions that were added.
    for (const TopicLayout& topic : application_.layout().topics()) {
      if (topic.role == TopicRole::external) options.topics[topic.name] = {topic.partitions};
    }
    for (const Input& input : application_.journal().inputs) {
      std::int32_t& count = options.topics[input.log->name().topic].partitions;
      count = std::max(count, input.log->name().partition + 1);
    }
    kernel::Trace::Readers readers;
    if (application_.world().trace().readers().story)
      readers.story = [this](std::string_view line) { story_.emplace_back(line); };
    world::World world(application_.world().seed(), readers);
    topologies::Applications alone(world);
    topologies::Application& application = alone.add(options);
    play(feed, application);
    for (std::size_t round = 0; application.idles_for_now(round); ++round) {
      application.world().advance(application.settings().max_task_idle);
      application.world().settle();
    }
    // Without this, the results that the run's own advance released would never be compared.
    if (const Timestamp to = application_.journal().advanced_to; to != no_timestamp) {
      application.advance_stream_time(to);
      application.world().settle();
    }
    try {
      if (const std::exception_ptr error = application.hosts().at(0).error())
        std::rethrow_exception(error);
    } catch (const operators::BufferFull&) {
      return std::nullopt;
    } catch (const std::exception& error) {
      findings_.fail(Property::order_independent, "error",
                     fmt::format("the application stops {}: {}", when, error.what()));
      return std::nullopt;
    }
    return last_values(application);
  }

  const NodeSpec& sink_of(const std::string& topic) const {
    return *std::ranges::find_if(evidence_.layout.graph().nodes, [&](const NodeSpec& node) {
      return node.kind == NodeKind::sink && node.topic == topic;
    });
  }

  void compare(const LastValues& expected, const LastValues& actual, std::string_view when) {
    const auto [a, b] =
        std::ranges::mismatch(expected, actual, [&](const auto& one, const auto& other) {
          return one.first == other.first &&
                 are_equal(sink_of(one.first.first), one.second, other.second);
        });
    if (a == expected.end() && b == actual.end()) return;
    const auto& place =
        b == actual.end() || (a != expected.end() && a->first < b->first) ? a->first : b->first;
    const NodeSpec& sink = sink_of(place.first);
    const auto in_words = [&](const LastValues& values) {
      return values.contains(place) ? evidence_.print(values.at(place), sink.value->format())
                                    : "nothing";
    };
    findings_.fail(Property::order_independent, place.first,
                   fmt::format("for key {}, topic '{}' ends with {} {}, but with {} {}",
                               evidence_.print(place.second, sink.key->format()), place.first,
                               in_words(expected), one_at_a_time, in_words(actual), when));
  }

  const topologies::Application& application_;
  const Evidence& evidence_;
  Findings& findings_;
  // Of the last results().
  std::vector<std::string> story_;
};

}  // namespace

void check_order_independent(const topologies::Application& application, const Evidence& evidence,
                             Findings& findings) {
  if (!application.journal().inputs.empty()) Comparison(application, evidence, findings).run();
}

}  // namespace weir::checkers
