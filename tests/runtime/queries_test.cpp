#include "runtime/support.hpp"
#include "support/errors.hpp"

namespace weir {
namespace {

using namespace testing;
using namespace testing_support;
using Reason = StoreUnavailable::Reason;

template <class Read>
std::optional<Reason> refusal_of(const Read& read) {
  try {
    read();
  } catch (const StoreUnavailable& refusal) {
    return refusal.reason();
  }
  return std::nullopt;
}

std::vector<Text> keys_of(const std::vector<KeyValue<Text, std::int64_t>>& rows) {
  std::vector<Text> keys;
  keys.reserve(rows.size());
  for (const auto& row : rows) keys.push_back(row.key);
  return keys;
}

TEST(Queries, ReadKeysRangesAndPrefixesAcrossPartitions) {
  Counting cluster(3, 1);
  for (const char* key : {"b", "ab", "a", "c", "ac", "b"}) cluster.send(key);
  const auto counts = cluster.counts(0);
  EXPECT_EQ(counts.get("b"), 2);
  EXPECT_EQ(counts.get("z"), std::nullopt);
  EXPECT_THAT(keys_of(counts.all()), ElementsAre("a", "ab", "ac", "b", "c"));
  EXPECT_THAT(keys_of(counts.range("ab", "b")), ElementsAre("ab", "ac", "b"));
  EXPECT_THAT(counts.range("b", "a"), IsEmpty());
  EXPECT_THAT(keys_of(counts.prefix("a")), ElementsAre("a", "ab", "ac"));
  EXPECT_THAT(keys_of(cluster.counts(0, {.limit = 2}).all()), ElementsAre("a", "ab"));
}

TEST(Queries, AScanGoesOnPastAPage) {
  Counting cluster(1, 1);
  cluster.send_keys(500);
  EXPECT_THAT(cluster.counts(0).all(), SizeIs(500));
  EXPECT_THAT(cluster.counts(0, {.limit = 300}).all(), SizeIs(300));
}

Topology every_kind_of_store() {
  StreamsBuilder builder;
  const auto stream = builder.stream<Text, Text>("in");
  stream.group_by_key()
      .windowed_by(tumbling(10ms).grace(100ms))
      .count("windows")
      .suppress(until_window_closes().stored_in("held"));
  stream.group_by_key().windowed_by(session(10ms).grace(100ms)).count("sessions");
  stream.to_table({.store = "memory", .persistent = false});
  builder.table<Text, Text>("versions", {}, {.store = "versioned", .history = 1h});
  builder.global_table<Text, Text>("everywhere", {}, {.store = "global"});
  return builder.build();
}

TEST(Queries, ReadWindowsAndSessions) {
  Counting cluster(2, 1, {}, 0, every_kind_of_store);
  for (const Timestamp time : {1, 2, 11, 75}) cluster.send("a", time);
  cluster.send("b", 12);
  const auto row = [](const char* key, Timestamp start, Timestamp end, std::int64_t count) {
    return KeyValue<Windowed<Text>, std::int64_t>{{key, {start, end}}, count};
  };

  const auto windows = cluster.queries().windows<Text, std::int64_t>("windows");
  EXPECT_EQ(windows.get("a", 0), 2);
  EXPECT_THAT(windows.fetch("a", 10, 70), ElementsAre(row("a", 10, 20, 1), row("a", 70, 80, 1)));
  EXPECT_THAT(windows.fetch("a", "b", 10, 10),
              ElementsAre(row("a", 10, 20, 1), row("b", 10, 20, 1)));
  EXPECT_THAT(windows.fetch_all(), SizeIs(4));
  const auto sessions = cluster.queries().sessions<Text, std::int64_t>("sessions");
  EXPECT_THAT(sessions.fetch("a"), ElementsAre(row("a", 1, 11, 3), row("a", 75, 75, 1)));

  EXPECT_THAT((cluster.queries().windows<Text, std::int64_t>("windows", {.limit = 3}).fetch_all()),
              Each(FieldsAre(FieldsAre("a", _), _)));

  cluster.send("a", 125);
  EXPECT_THAT(windows.fetch("a", 0, 70), ElementsAre(row("a", 70, 80, 1)));
}

TEST(Queries, ReadVersionedGlobalAndInMemoryStores) {
  Counting cluster(2, 1, {}, 0, every_kind_of_store);
  cluster.send("a");
  cluster.input<Text, Text>("versions").pipe("k", "old", 10ms);
  cluster.input<Text, Text>("versions").pipe("k", "new", 20ms);
  cluster.input<Text, Text>("everywhere").pipe("g", "x");
  const Queries queries = cluster.queries();
  EXPECT_EQ((queries.key_value<Text, Text>("memory").get("a")), "v");
  EXPECT_EQ((queries.key_value<Text, Text>("versioned").get("k")), "new");
  EXPECT_EQ((queries.key_value<Text, Text>("versioned").get("k", 19)), "old");
  EXPECT_THAT((queries.key_value<Text, Text>("versioned").all()),
              ElementsAre(FieldsAre("k", "new")));
  EXPECT_EQ((queries.key_value<Text, Text>("global").get("g")), "x");
}

Topology half_logged() {
  StreamsBuilder builder;
  const auto stream = builder.stream<Text, Text>("in");
  stream.to_table({.store = "logged"});
  stream.to_table({.store = "unlogged", .logged = false});
  return builder.build();
}

TEST(Queries, AStandbyKnowsNothingOfAStoreThatIsNotLogged) {
  const Counting cluster(1, 2, {{"num.standby.replicas", "1"}}, 0, half_logged);
  cluster.send("a");
  EXPECT_EQ((cluster.queries(0).key_value<Text, Text>("unlogged", {.stale = true}).get("a")), "v");
  EXPECT_EQ(refusal_of([&] {
              cluster.queries(1).key_value<Text, Text>("unlogged", {.stale = true}).get("a");
            }),
            Reason::moved);
}

TEST(Queries, AWrongOneSaysWhy) {
  const Counting cluster(2, 1, {}, 0, every_kind_of_store);
  const Queries queries = cluster.queries();
  const auto error = [](const auto& view) { return message_of<Error>([&] { view.locate(); }); };
  EXPECT_THAT(error(queries.key_value<Text, Text>("memroy")), HasSubstr("Did you mean 'memory'?"));
  EXPECT_THAT(error(queries.key_value<Text, std::int64_t>("memory")),
              HasSubstr("the values of store 'memory'"));
  EXPECT_THAT(error(queries.windows<Text, std::int64_t>("sessions")), HasSubstr("with sessions()"));
  EXPECT_THAT(error(queries.windows<Text, std::int64_t>("held")), HasSubstr("cannot be queried"));
  EXPECT_THAT(error(queries.key_value<Text, Text>("memory", {.partition = 2})),
              HasSubstr("it has 0 to 1"));
}

TEST(Queries, SayWhereAKeyIsAndWhyTheyCannotAnswer) {
  Counting cluster(1, 2, {{"application.server", "host:1"}, {"num.standby.replicas", "1"}});
  cluster.send("a");
  EXPECT_EQ(cluster.counts(0).locate("a"), (StoreLocation{0, "host:1", true, {"host:1"}}));
  EXPECT_FALSE(cluster.counts(1).locate("a").local);
  EXPECT_EQ(refusal_of([&] { cluster.counts(1).get("a"); }), Reason::moved);
  EXPECT_EQ(refusal_of([&] { cluster.counts(1).all(); }), Reason::moved);
  EXPECT_EQ(cluster.counts(1, {.stale = true}).get("a"), 1);

  cluster.stop(1);
  EXPECT_EQ(refusal_of([&] { cluster.counts(1).get("a"); }), Reason::not_running);
  cluster.crash(0, {.disk = DiskFate::lost});
  cluster.without_settling([&] {
    cluster.slow("app-counts-changelog", 1min);
    cluster.start(0);
    cluster.advance_wall_clock(20s);
    EXPECT_EQ(refusal_of([&] { cluster.counts(0).get("a"); }), Reason::restoring);
    EXPECT_EQ(refusal_of([&] { cluster.counts(0, {.stale = true}).get("a"); }), Reason::restoring);
  });
  EXPECT_EQ(cluster.counts(0).get("a"), 1);
}

TEST(Queries, AZombieAnswersForNoLongerThanItsLease) {
  Counting cluster(1, 2, {{"query.lease.ms", "15000"}});
  cluster.send("a");
  EXPECT_EQ(cluster.counts(0).get("a"), 1);
  cluster.disconnect(0);
  cluster.send("a");
  EXPECT_EQ(cluster.counts(1).get("a"), 2);
  EXPECT_EQ(cluster.counts(0).get("a"), 1);

  cluster.advance_wall_clock(Duration(15'000 - cluster.wall_clock()));
  EXPECT_EQ(refusal_of([&] { cluster.counts(0).get("a"); }), Reason::unconfirmed);
  EXPECT_EQ(cluster.counts(0, {.stale = true}).get("a"), 1);
  cluster.reconnect(0);
  EXPECT_EQ(refusal_of([&] { cluster.counts(0).get("a"); }), Reason::moved);
}

// One key counts up under faults, and every instance is asked at every few turns.
TEST(Queries, NeverSeeWhatIsUncommittedOrOlderThanTheLease) {
  constexpr Timestamp lease = 10'000;
  int answers = 0;
  for (std::uint64_t seed = 0; seed < 30; ++seed) {
    SCOPED_TRACE(seed);
    Counting cluster(
        1, 2,
        {{"statestore.cache.max.bytes", "0"}, {"num.standby.replicas", std::to_string(seed % 2)}},
        seed);
    const topologies::Application& inside = application_of(cluster);
    const auto committed = [&] {
      const broker::Partition& log = inside.brokers().topics.at({"out", 0});
      std::int64_t count = 0;
      for (Offset offset = 0; offset < log.high_watermark(); ++offset)
        count += log.at(offset).committed() ? 1 : 0;
      return count;
    };
    // What the other instance has shown, and since when.
    std::map<Timestamp, std::int64_t> shown{{-lease, 0}};
    const auto ask = [&](int instance, bool stale) {
      refusal_of([&] {
        const std::int64_t count = cluster.counts(instance, {.stale = stale}).get("a").value_or(0);
        ++answers;
        EXPECT_LE(count, committed());
        if (stale) return;
        EXPECT_GE(count, std::prev(shown.upper_bound(cluster.wall_clock() - lease))->second);
        shown[cluster.wall_clock()] = std::max(count, shown.rbegin()->second);
      });
    };

    Random random(seed);
    cluster.without_settling([&] {
      for (int round = 0; round < 60; ++round) {
        cluster.send("a");
        const int victim = static_cast<int>(random.below(2));
        const topologies::Host::State state = inside.state(victim);
        if (state == topologies::Host::State::running && random.one_in(6)) {
          random.one_in(2) ? cluster.expire_transaction(victim) : cluster.disconnect(victim);
        } else if (state == topologies::Host::State::disconnected &&
                   (random.one_in(8) || round > 50)) {
          cluster.reconnect(victim);
        }
        if (random.one_in(3)) cluster.advance_wall_clock(4s);
        for (int turn = 0; turn < 8; ++turn) {
          cluster.run(random.between(1, 4));
          ask(turn % 2, turn % 4 > 1);
        }
      }
    });
  }
  EXPECT_GT(answers, 3000);
}

}  // namespace
}  // namespace weir
