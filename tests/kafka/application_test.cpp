// An Application on real threads, as a program of one's own uses it.
#include <gmock/gmock.h>

#include <atomic>
#include <fstream>
#include <future>
#include <latch>
#include <semaphore>
#include <thread>

#include "contract/log_fixture.hpp"
#include "contract/scratch_directory.hpp"
#include "kafka/kafka_world.hpp"
#include "weir/monitoring.hpp"
#include "weir/streams.hpp"

namespace weir::contract {
namespace {

using namespace testing;
using Text = std::string;

class Running {
 public:
  Running(Topology topology, const Config& config, Listeners listeners = {})
      : application(std::move(topology), config, std::move(listeners)),
        done_(std::async(std::launch::async, [this] { application.run(); })) {}
  ~Running() { application.stop(); }
  Running(const Running&) = delete;
  Running& operator=(const Running&) = delete;

  Application application;

  // Waits for run() to end.
  Text error() {
    try {
      done_.get();
    } catch (const std::exception& thrown) {
      return thrown.what();
    }
    return {};
  }
  // Nothing while it cannot answer.
  std::optional<std::int64_t> count(const Text& key) const {
    try {
      return application.queries()
          .key_value<Text, std::int64_t>("counts", {.partition = 0})
          .get(key);
    } catch (const StoreUnavailable&) {
      return std::nullopt;
    }
  }

 private:
  std::future<void> done_;
};

class ApplicationTest : public LogFixture {
 protected:
  Config config(const Config& more = {}) const {
    return Config(more)
        .set("application.id", id_)
        .set("bootstrap.servers", test_brokers())
        .set("startup.timeout.ms", "60000")
        .set("state.dir", scratch_.path());
  }
  Topology counts(const std::function<void()>& on_record = [] {}) const {
    StreamsBuilder builder;
    builder.stream<Text, Text>(input.topic)
        .peek([on_record](const Text&, const Text&) { on_record(); })
        .group_by_key()
        .count("counts");
    return builder.build();
  }
  std::filesystem::path state() const { return scratch_.path() / id_; }

  // A thread that was left behind must end when it comes back, and let go of the topology.
  void TearDown() override {
    gate->count_down();
    eventually("the threads that were left behind have ended",
               [&] { return gate.use_count() == 1; });
  }

  const TopicPartition input = new_topic(2);
  const std::shared_ptr<std::latch> gate = std::make_shared<std::latch>(1);

 private:
  Text id_ = name("app");
  ScratchDirectory scratch_;
};

TEST_F(ApplicationTest, QueriesOnOtherThreadsSeeWholeCommitsInOrder) {
  Running running(counts(), config({{"num.stream.threads", "2"}, {"commit.interval.ms", "10"}}));
  eventually("it runs", [&] { return running.application.state() == ApplicationState::running; });
  const auto counts = running.application.queries().key_value<Text, std::int64_t>("counts");
  const auto watch = [&](const std::stop_token& stop) {
    for (std::int64_t last = 0; !stop.stop_requested(); std::this_thread::yield()) {
      const auto rows = counts.all();
      if (rows.size() < 2) continue;
      // Each "b" follows an "a".
      ASSERT_THAT(rows[0].value - rows[1].value, AnyOf(0, 1));
      ASSERT_GE(rows[0].value, std::exchange(last, rows[0].value));
      ASSERT_THAT(prometheus_text(running.application.metrics()), HasSubstr("weir_input_lag{"));
    }
  };
  const std::jthread first(watch);
  const std::jthread second(watch);
  const auto producer = plain_producer();
  for (int round = 0; round < 100; ++round) {
    for (const char* key : {"a", "b"})
      ASSERT_TRUE(try_send(*producer, input, record_of("v", key)).ok());
    flush(*producer);
  }
  eventually("all is counted", [&] { return running.count("b") == 100; });
}

TEST_F(ApplicationTest, ListenersHearOfLogsStatesAndRestores) {
  append(input, {record_of("v", "a"), record_of("v", "b")});
  {
    const Running first(counts(), config());
    eventually("it has counted", [&] { return first.count("b") == 1; });
  }
  std::filesystem::remove_all(state());

  std::vector<Text> warnings;
  std::vector<ApplicationState> states;
  std::int64_t restored = 0;
  Running second(counts(), config(),
                 {.log =
                      [&](LogLevel level, std::string_view line) {
                        if (level == LogLevel::warning) warnings.emplace_back(line);
                      },
                  .state =
                      [&](ApplicationState /*from*/, ApplicationState to) {
                        states.push_back(to);
                        throw std::runtime_error("a listener's mistake");
                      },
                  .restore =
                      [&](const RestoreProgress& progress) {
                        if (progress.phase == RestoreProgress::Phase::finished)
                          restored += progress.records;
                      }});
  eventually("it runs", [&] { return second.application.state() == ApplicationState::running; });
  second.application.stop();
  EXPECT_EQ(second.error(), "");
  EXPECT_THAT(warnings, Contains(HasSubstr("state.dir is in a temporary directory")));
  using enum ApplicationState;
  EXPECT_THAT(states, ElementsAre(rebalancing, running, stopping, stopped));
  EXPECT_EQ(restored, 2);
  EXPECT_EQ(second.count("a"), std::nullopt);
}

TEST_F(ApplicationTest, StateThatTurnsOutDamagedWhileItRunsIsRebuilt) {
  for (const std::int64_t count : {1, 2, 3}) {
    append(input, {record_of("v", "a" + Text(100'000, 'a')), record_of("v", "z")});
    const Running running(counts(), config());
    eventually("it has counted", [&] {
      try {
        return running.count("z") == count;
      } catch (const Error&) {
        return false;  // The query met the damage first.
      }
    });
    if (count != 2) continue;
    // The second opening has turned the first run's writes into a table.
    int tables = 0;
    for (const auto& entry : std::filesystem::directory_iterator(state() / "0_0")) {
      if (entry.path().extension() != ".sst") continue;
      std::fstream(entry.path(), std::ios::in | std::ios::out) << "damage";
      ++tables;
    }
    ASSERT_GT(tables, 0);
  }
}

TEST_F(ApplicationTest, AHungWorkerIsLeftBehind) {
  append(input, {record_of("v")});
  Running running(counts([shut = gate] { shut->wait(); }),
                  config({{"max.poll.interval.ms", "5000"}}));
  EXPECT_THAT(running.error(), HasSubstr("worker 0 has been in one step for 5000 ms"));
  EXPECT_EQ(running.application.state(), ApplicationState::failed);
  EXPECT_FALSE(running.application.live());
}

TEST_F(ApplicationTest, AHungGlobalStoreIsLeftBehind) {
  append(input, {record_of("v")});
  const Serde<Text> blocking([](const Text& text, Bytes& out) { out += text; },
                             [shut = gate](BytesView bytes) {
                               shut->wait();
                               return Text(bytes);
                             });
  StreamsBuilder builder;
  builder.global_table<Text, Text>(input.topic, {.value_serde = blocking});
  builder.stream<Text, Text>(new_topic().topic).for_each([](const Text&, const Text&) {});
  Running running(builder.build(), config({{"max.poll.interval.ms", "5000"}}));
  EXPECT_THAT(running.error(), HasSubstr("the thread that coordinates"));
}

TEST_F(ApplicationTest, ASlowGlobalStoreHoldsUpNoRebalance) {
  std::atomic<bool> entered = false;
  std::binary_semaphore release(0);
  const Serde<Text> blocking([](const Text& text, Bytes& out) { out += text; },
                             [&](BytesView bytes) {
                               entered = true;
                               std::ignore = release.try_acquire_for(2 * default_limit);
                               return Text(bytes);
                             });
  StreamsBuilder builder;
  builder.global_table<Text, Text>(input.topic, {.value_serde = blocking});
  builder.stream<Text, Text>(new_topic().topic).for_each([](const Text&, const Text&) {});
  const Running running(builder.build(), config());
  eventually("it runs", [&] { return running.application.state() == ApplicationState::running; });
  append(input, {record_of("v")});
  eventually("the coordinator is in the serde", [&] { return entered.load(); });

  const Text group = config().properties().at("application.id");
  const auto visitor = join({.group = group, .election_topic = group + "-weir-plan"}, "visitor");
  eventually("the rebalance is over", [&] { return visitor->view().generation > 0; });
  visitor->leave(default_limit);
  release.release();
}

TEST_F(ApplicationTest, TheStateListenerCanQuery) {
  std::optional<std::size_t> rows;
  std::optional<Application> application;
  const auto query_and_stop = [&](ApplicationState /*from*/, ApplicationState to) {
    if (to != ApplicationState::running || !application) return;
    EXPECT_NO_THROW(
        (rows = application->queries().key_value<Text, std::int64_t>("counts").all().size()));
    application->stop();
  };
  application.emplace(counts(), config(), Listeners{.state = query_and_stop}).run();
  EXPECT_EQ(rows, 0U);
}

TEST_F(ApplicationTest, AStopKeepsItsDeadline) {
  append(input, {record_of("v")});
  const auto entered = std::make_shared<std::latch>(1);
  Running running(counts([entered, shut = gate] {
                    entered->count_down();
                    shut->wait();
                  }),
                  config({{"shutdown.timeout.ms", "100"}}));
  entered->wait();
  running.application.stop();
  EXPECT_THAT(running.error(), HasSubstr("shutdown.timeout.ms"));
}

// Together they take three times as long as a transaction may.
TEST_F(ApplicationTest, SlowRecordsAllCommitOnceWithDefaultSettings) {
  constexpr int count = 600;
  std::vector<Record> records;
  std::vector<Text> values;
  records.reserve(count);
  for (int number = 0; number < count; ++number)
    records.push_back(record_of(values.emplace_back(std::to_string(number))));
  append(input, records);
  const TopicPartition output = new_topic();
  std::atomic<int> calls = 0;
  StreamsBuilder builder;
  builder.stream<Text, Text>(input.topic)
      .peek([&calls](const Text&, const Text&) {
        ++calls;
        std::this_thread::sleep_for(50ms);
      })
      .to(output.topic);

  const Config defaults = config();
  const Running running(builder.build(), defaults);
  const Text& group = defaults.properties().at("application.id");
  eventually(
      "all are committed",
      [&] { return committed(group, input).value_or(CommittedOffset()).offset == count; }, 3min);
  EXPECT_EQ(read_all(output).values(), values);
  EXPECT_EQ(calls, count);
}

TEST(PrometheusText, GroupsSeriesAndEscapes) {
  const std::vector<Metric> metrics{
      {Metric::Kind::counter, "a_total", "two\nlines", {{"k", "x\"y"}}, 2},
      {Metric::Kind::histogram,
       "h",
       "",
       {},
       3,
       {{1, 1}, {std::numeric_limits<double>::infinity(), 2}}},
      {Metric::Kind::counter, "a_total", "", {{"k", "z"}}, 0.5}};
  EXPECT_EQ(prometheus_text(metrics), R"(# HELP a_total two\nlines
# TYPE a_total counter
a_total{k="x\"y"} 2
a_total{k="z"} 0.5
# TYPE h histogram
h_count 2
h_sum 3
h_bucket{le="1"} 1
h_bucket{le="+Inf"} 2
)");
}

}  // namespace
}  // namespace weir::contract
