// Random topologies and steps, directly and on a cluster. All that a test can see must be the same.
// WEIR_DIRECT_CASES sets how many.

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <gmock/gmock.h>

#include <cstdlib>
#include <weir/random.hpp>

#include "support/share.hpp"
#include "testdriver/both_ways.hpp"
#include "testdriver/is_direct.hpp"
#include "testdriver/random_topology.hpp"
#include "topology/describe.hpp"

namespace weir {
namespace {

using namespace std::chrono_literals;
using namespace testing_support;
using Text = std::string;
// What was seen, by when and where.
using Transcript = std::map<Text, Text>;

const TestSerdes<Text, Text> as_bytes{default_serde<Text>(), default_serde<Text>()};

Text in_words(const TestRecord<Text, Text>& record) {
  Text words =
      fmt::format("{}={} at {} in {}", testing::PrintToString(record.key),
                  testing::PrintToString(record.value), record.timestamp, record.partition);
  for (const Header& header : record.headers)
    words += fmt::format(" {}:{}", header.name, header.value.value_or("null"));
  return words + "\n";
}

DriverOptions random_options(Random& random) {
  DriverOptions options{.partitions = random.one_in(3) ? 3 : 1};
  if (random.one_in(2)) options.config.set("processing.guarantee", "at_least_once");
  if (random.one_in(2)) {
    options.config.set("deserialization.exception.handler", "dead_letter")
        .set("processing.exception.handler", random.one_in(2) ? "skip" : "dead_letter")
        .set("errors.dead.letter.queue.topic.name", "dead");
  }
  return options;
}

// Takes one case's steps on a driver, and writes down what it shows after each.
class Play {
 public:
  Play(std::uint64_t seed, TopologyTestDriver driver, std::shared_ptr<Witness> witness)
      : random_(seed), driver_(std::move(driver)), witness_(std::move(witness)) {}

  Transcript to_the_end() {
    note("topology", describe_text(layout().graph()));
    look();
    for (step_ = 1; step_ <= 12; ++step_) {
      note_outcome("step", [&] { take_step(); });
      look();
    }
    look_inside();
    if (witness_->was_disturbed) return std::move(transcript_);
    note("violation", driver_.violation().value_or(""));
    // Only the user's functions are called again to check the properties.
    for (const Text& call : witness_->calls) {
      if (call.starts_with("service")) note("services", call);
    }
    return std::move(transcript_);
  }

 private:
  const Layout& layout() const { return detail::Access::inner(driver_)->layout(); }
  void note(const Text& where, const Text& what) {
    transcript_[fmt::format("{:02} {}", step_, where)] += what;
  }
  void note_outcome(const Text& where, const std::function<void()>& action) {
    try {
      action();
    } catch (const Error& error) {
      note(where, error.what());
    }
  }

  NewRecord<Text, Text> random_record() {
    NewRecord<Text, Text> record{std::nullopt, std::nullopt};
    if (!random_.one_in(12)) record.key = random_.pick(std::array{"a", "b", "c", "d"});
    if (!random_.one_in(12)) record.value = random_.pick(std::array{"a", "b", "cc", "d"});
    if (random_.one_in(8))
      record.value = random_.pick(std::array{"bad", "undecodable", "flaky", "flaky", "unready"});
    latest_ += random_.between(0, 6);
    const Timestamp lateness = random_.one_in(4) ? random_.between(0, 25) : 0;
    if (!random_.one_in(20)) record.timestamp = std::max<Timestamp>(latest_ - lateness, 0);
    if (random_.one_in(4)) record.headers = {{"h", "1"}};
    if (random_.one_in(10)) record.partition = 0;
    return record;
  }

  void take_step() {
    const std::vector<Text> inputs = external_sources(layout().graph());
    const auto input = driver_.input<Text, Text>(random_.pick(inputs), as_bytes);
    witness_->failures = static_cast<int>(random_.between(1, 3));
    std::vector<NewRecord<Text, Text>> records{random_record()};
    switch (random_.below(14)) {
      case 0:
      case 1:
        return driver_.advance_wall_clock(Duration(random_.between(0, 400)));
      case 2:
        return driver_.advance_stream_time(latest_ += random_.between(0, 20));
      case 3:
        return input.pipe_aborted(records);
      case 4:
      case 5:
        while (!random_.one_in(3)) records.push_back(random_record());
        break;
      case 6:
        if (random_.one_in(3))
          driver_.fail_effect(
              "notify", random_.pick(std::array{EffectError::failed, EffectError::timed_out}));
        break;
      case 7:
        witness_->is_slow = true;
        break;
      default:
        break;
    }
    input.pipe_all(records);
  }

  void look() {
    witness_->failures = 0;
    witness_->is_slow = false;
    note("clock", std::to_string(driver_.wall_clock()));
    note("dropped", std::to_string(driver_.dropped()));
    for (const Text& call : std::exchange(witness_->calls, {}))
      note("calls by " + call.substr(0, call.find(':')), call + "\n");
    for (const TopicLayout& topic : layout().topics()) {
      if (topic.role > TopicRole::changelog || !topic.written) continue;
      for (const auto& record : driver_.output<Text, Text>(topic.name, as_bytes).read()) {
        note("topic " + topic.name, in_words(record));
        note(fmt::format("topic {}/{}", topic.name, record.partition), in_words(record));
      }
    }
    for (const StoreSpec& store : layout().graph().stores) {
      for (const auto& entry : driver_.store<Text, Text>(store.name, as_bytes).entries())
        note("store " + store.name, in_words(entry));
    }
    if (random_.one_in(6)) look_inside();
  }

  void look_inside() {
    note("drop report", fmt::format("{}", fmt::join(driver_.drop_report(), "\n")));
    note("effects", testing::PrintToString(driver_.effects("notify")));
    for (const Metric& metric : driver_.metrics()) {
      // An instance also commits when it has only read past the end of a transaction.
      const bool counts_commits = metric.name == "weir_commit_duration_seconds";
      // This counts the ends of transactions, which a retry or a sleep can put elsewhere.
      if (metric.name == "weir_changelog_offsets" && witness_->was_disturbed) continue;
      note(fmt::format("metric {} {}", metric.name, metric.labels),
           fmt::format("{} {}", metric.value,
                       counts_commits || metric.buckets.empty() ? 0 : metric.buckets.back().count));
    }
    for (const StoreSpec& store : layout().graph().stores)
      note_outcome("query " + store.name, [&] { query(store); });
  }

  void query(const StoreSpec& store) {
    const Text where = "query " + store.name;
    if (store.kind != StoreKind::window) {
      const auto view = driver_.queries().key_value<Text, Text>(store.name);
      for (const auto& [key, value] : view.all()) note(where, fmt::format("{}={}\n", key, value));
      const StoreLocation location = view.locate("a");
      return note(where, fmt::format("{} {} {} {}", view.get("a").value_or("null"), location.local,
                                     location.partition, location.owner.value_or("nobody")));
    }
    const auto view = store.time_windows().kind() == detail::WindowKind::session
                          ? driver_.queries().sessions<Text, std::int64_t>(store.name)
                          : driver_.queries().windows<Text, std::int64_t>(store.name);
    for (const auto& [key, count] : view.fetch_all())
      note(where, fmt::format("{}@{}={}\n", key.key, key.window.start, count));
  }

  Random random_;
  TopologyTestDriver driver_;
  std::shared_ptr<Witness> witness_;
  Transcript transcript_;
  int step_ = 0;
  Timestamp latest_ = 0;
};

// Nothing if the case needs a cluster, and there is no `cluster_seed`.
std::optional<Transcript> play(std::uint64_t seed, std::optional<std::uint64_t> cluster_seed) {
  Random random(seed);
  const auto witness = std::make_shared<Witness>();
  const TopologyFactory topology = [witness, shape = random.next()] {
    return random_topology(shape, witness);
  };
  DriverOptions options = random_options(random);
  options.seed = cluster_seed.value_or(0);
  const TopologyTestDriver driver =
      cluster_seed ? driver_on_cluster(topology, options) : TopologyTestDriver(topology, options);
  if (!cluster_seed && !is_direct(driver)) return std::nullopt;
  return Play(random.next(), driver, witness).to_the_end();
}

Text at(const Transcript& transcript, const Text& place) {
  const auto found = transcript.find(place);
  return found == transcript.end() ? "" : found->second;
}

std::set<Text> differences(const Transcript& one, const Transcript& other) {
  std::set<Text> places;
  for (const Transcript* each : {&one, &other}) {
    for (const auto& [place, what] : *each) {
      if (at(one, place) != at(other, place)) places.insert(place);
    }
  }
  return places;
}

TEST(DirectDriver, ShowsWhatAClusterShowsUnlessThatDependsOnTheSeed) {
  const char* asked = std::getenv("WEIR_DIRECT_CASES");
  const std::int64_t cases = asked != nullptr ? std::stoll(asked) : 200 / share;
  std::int64_t direct_cases = 0;
  std::int64_t same_cases = 0;
  for (std::uint64_t seed = 0; std::cmp_less(seed, cases); ++seed) {
    const std::optional<Transcript> direct = play(seed, std::nullopt);
    if (!direct) continue;
    ++direct_cases;
    const Transcript cluster = play(seed, 0).value();
    std::set<Text> wrong = differences(*direct, cluster);
    same_cases += wrong.empty() ? 1 : 0;
    for (std::uint64_t timing = 1; timing < 200 && !wrong.empty(); ++timing) {
      for (const Text& open : differences(cluster, play(seed, timing).value())) wrong.erase(open);
    }
    if (wrong.empty()) continue;
    const Text& place = *wrong.begin();
    ADD_FAILURE() << fmt::format("case {}, at {}\ndirectly:\n{}\non a cluster:\n{}\n{}", seed,
                                 place, at(*direct, place), at(cluster, place),
                                 at(cluster, "00 topology"));
  }
  fmt::print("{} cases, {} direct, {} of them just as under seed 0\n", cases, direct_cases,
             same_cases);
  EXPECT_GT(direct_cases, cases / 2);
  EXPECT_GT(same_cases, direct_cases / 2);
}

}  // namespace
}  // namespace weir
