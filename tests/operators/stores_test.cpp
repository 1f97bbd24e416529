#include <gmock/gmock.h>

#include <array>
#include <map>

#include "support/counting_disk.hpp"
#include "support/errors.hpp"
#include "support/faults.hpp"
#include "support/lone_task.hpp"

namespace weir {
namespace {

using namespace testing;
using namespace testing_support;

using Context = Processor<Text, Text>::Context;

// Each record makes the processor take some random steps on a store and on a plain model of it. The
// model is outside, so it outlives crashes, which come only between commits.
using Step = std::function<void(Context&, Random&)>;

struct Stepper : Processor<Text, Text> {
  explicit Stepper(const Step& given) : step(given) {}
  void process(const Record& record, Context& context) override {
    Random random(static_cast<std::uint64_t>(record.timestamp));
    for (int count = 0; count < 60 && !Test::HasFailure(); ++count) step(context, random);
  }
  const Step& step;
};

void compare_through_crashes(const AnyStoreSpec& spec, const Step& step) {
  LoneApplication cluster({topology_of([&](StreamsBuilder& builder) {
                             builder.stream<Text, Text>("in").process([&] { return Stepper(step); },
                                                                      {{spec}});
                           }),
                           exactly_once()});
  cluster.start(0);
  Random random(1);
  for (Timestamp round = 0; round < 40; ++round) {
    cluster.produce({"in", "k", "v", round});
    cluster.settle();
    ASSERT_EQ(error_of(cluster, 0), "");
    if (!random.one_in(3)) continue;
    cluster.inject(
        0,
        {.kind = faults::Kind::crash,
         .disk = random.pick(std::array{DiskFate::kept, DiskFate::lost, DiskFate::unsynced_lost})});
    cluster.compact();
    cluster.start(0);
  }
}

// Keys that are prefixes of each other, with the bytes that escaping and ranges could trip over.
Text random_key(Random& random, std::size_t longest) {
  Text key(random.below(longest + 1), ' ');
  for (char& byte : key) byte = random.pick(std::array{'\0', '\1', 'a', '\xff'});
  return key;
}

template <class Rows>
auto list(Rows&& rows) {
  std::vector<std::pair<decltype(rows.begin()->key), int>> all;
  std::ranges::transform(rows, std::back_inserter(all),
                         [](const auto& row) { return std::pair(row.key, row.value); });
  return all;
}

template <class K, class Keep>
auto list_if(const std::map<K, int>& model, Keep keep) {
  std::vector<std::pair<K, int>> kept;
  for (const auto& [key, value] : model) {
    if (keep(key)) kept.emplace_back(key, value);
  }
  return kept;
}

template <class K>
std::optional<int> find(const std::map<K, int>& model, const K& key) {
  return model.contains(key) ? std::optional(model.at(key)) : std::nullopt;
}

static_assert(std::ranges::input_range<Scan<Text, int>>);

class Stores : public TestWithParam<bool> {};
INSTANTIATE_TEST_SUITE_P(PersistentOrNot, Stores, Bool());

TEST_P(Stores, AKeyValueStoreIsAMap) {
  const KeyValueStoreSpec<Text, int> spec{.name = "s", .persistent = GetParam()};
  std::map<Text, int> model;
  compare_through_crashes(spec, [&](Context& context, Random& random) {
    const auto store = context.store(spec);
    const Text key = random_key(random, 6);
    const Text last = random_key(random, 3);
    ASSERT_EQ(store.get(key), find(model, key));
    if (random.one_in(5)) {
      store.erase(key);
      model.erase(key);
    } else {
      store.put(key, model[key] = static_cast<int>(random.below(100)));
    }
    if (!random.one_in(20)) return;
    ASSERT_EQ(list(store.all()), list_if(model, [](const Text&) { return true; }));
    ASSERT_EQ(list(store.range(key, last)),
              list_if(model, [&](const Text& k) { return key <= k && k <= last; }));
    ASSERT_EQ(list(store.prefix(last)),
              list_if(model, [&](const Text& k) { return k.starts_with(last); }));
    for (const auto& [seen, value] : store.all()) {
      if (value != 7) continue;
      store.erase(seen);
      model.erase(seen);
    }
  });
  // Several pages.
  EXPECT_GT(model.size(), 400);
}

template <class Rows>
auto sorted(Rows rows) {
  std::ranges::sort(rows);
  return rows;
}

TEST_P(Stores, AWindowedStoreForgetsByItsLatestStart) {
  const WindowedStoreSpec<Text, int> spec{
      .name = "s", .size = 5ms, .retention = 200ms, .persistent = GetParam()};
  std::map<Windowed<Text>, int> model;
  Timestamp latest = 0;
  int refused = 0;
  compare_through_crashes(spec, [&](Context& context, Random& random) {
    const auto store = context.store(spec);
    const Text key = random_key(random, 2);
    const Text last = random_key(random, 2);
    const Timestamp start = std::max<Timestamp>(latest + random.between(-230, 25), 0);
    const Windowed<Text> row{key, {start, start + 5}};
    ASSERT_EQ(store.get(key, start), find(model, row));
    const bool kept = start > latest - 200;
    refused += kept ? 0 : 1;
    ASSERT_EQ(store.put(key, start, 1 + refused), kept);
    latest = std::max(latest, start);
    model[row] = 1 + refused;
    std::erase_if(model,
                  [&](const auto& entry) { return entry.first.window.start <= latest - 200; });
    if (!random.one_in(10)) return;
    store.erase(key, start);
    model.erase(row);
    const Timestamp to = start + random.between(-5, 150);
    const auto among = [&](const Text& low, const Text& high) {
      return list_if(model, [&](const Windowed<Text>& k) {
        return low <= k.key && k.key <= high && start <= k.window.start && k.window.start <= to;
      });
    };
    ASSERT_EQ(list(store.fetch(key, start, to)), among(key, key));
    ASSERT_EQ(sorted(list(store.fetch(key, last, start, to))), among(key, last));
    ASSERT_EQ(sorted(list(store.fetch_all(start, to))), among("", "\xff\xff"));
    ASSERT_EQ(list(store.fetch_all()).size(), model.size());
  });
  EXPECT_GT(refused, 50);
}

TEST_P(Stores, ASessionStoreFindsWhatOverlaps) {
  const SessionStoreSpec<Text, int> spec{.name = "s", .retention = 40ms, .persistent = GetParam()};
  std::map<Windowed<Text>, int> model;
  Timestamp latest = 10;
  compare_through_crashes(spec, [&](Context& context, Random& random) {
    const auto store = context.store(spec);
    const Timestamp end = std::max<Timestamp>(latest + random.between(-39, 5), 10);
    const Windowed<Text> row{random_key(random, 1), {end - random.between(0, 10), end}};
    ASSERT_EQ(store.get(row.key, row.window), find(model, row));
    ASSERT_EQ(sorted(list(store.find_sessions(row.key, row.window.start, end))),
              list_if(model, [&](const Windowed<Text>& k) {
                return k.key == row.key && k.window.end >= row.window.start &&
                       k.window.start <= end;
              }));
    ASSERT_TRUE(store.put(row.key, row.window, model[row] = static_cast<int>(end)));
    latest = std::max(latest, end);
    if (random.one_in(4)) {
      store.erase(row.key, row.window);
      model.erase(row);
    }
    std::erase_if(model, [&](const auto& entry) { return entry.first.window.end <= latest - 40; });
  });
  EXPECT_GT(latest, 400);
}

TEST_P(Stores, AVersionedStoreAnswersAsOfATime) {
  const VersionedStoreSpec<Text, int> spec{.name = "s", .history = 20ms, .persistent = GetParam()};
  std::map<Text, std::map<Timestamp, std::optional<int>>> model;
  Timestamp latest = 0;
  const auto as_of = [&](const Text& key, Timestamp time) -> std::optional<Version<int>> {
    const auto later = model[key].upper_bound(time);
    if (later == model[key].begin() || (time < latest - 20 && later != model[key].end())) return {};
    const auto [since, value] = *std::prev(later);
    return value ? std::optional(Version<int>{*value, since}) : std::nullopt;
  };
  compare_through_crashes(spec, [&](Context& context, Random& random) {
    const auto store = context.store(spec);
    const Text key = random_key(random, 2);
    const Timestamp time = std::max<Timestamp>(latest + random.between(-25, 4), 0);
    ASSERT_EQ(store.get(key, time), as_of(key, time));
    ASSERT_EQ(store.get(key), as_of(key, never));
    const auto value =
        random.one_in(3) ? std::nullopt : std::optional(static_cast<int>(random.below(100)));
    ASSERT_EQ(value ? store.put(key, *value, time) : store.erase(key, time), time >= latest - 20);
    if (time >= latest - 20) model[key][time] = value;
    latest = std::max(latest, time);
    if (!random.one_in(20)) return;
    std::vector<std::pair<Text, int>> rows;
    for (const auto& [each, versions] : model) {
      if (const auto row = as_of(each, never)) rows.emplace_back(each, row->value);
    }
    ASSERT_EQ(list(store.all()), rows);
  });
  EXPECT_GT(latest, 400);
}

TEST(VersionedStores, KeepNothingOfWhatNoLookUpCanReach) {
  StreamsBuilder builder;
  builder.table<Text, Text>("in", {}, {.store = "s", .history = 10ms});
  CountingDisk disk;
  LoneTask lone(builder.build(), {{"in", 1}}, disk);
  Offset offset = 0;
  const auto send = [&](const Text& key, std::optional<BytesView> value, Timestamp time) {
    lone.task().consume(0, {.key = key, .value = value, .timestamp = time, .offset = offset++});
  };
  for (Timestamp time = 0; time < 200; ++time) {
    send("hot", "v", time);
    send(std::to_string(time), "v", time);
    send(std::to_string(time), {}, time + 1);
    lone.commit();
  }
  send("hot", "last", 1000);
  lone.commit();
  const auto cursor = disk.scan("s", "t");
  int entries = 0;
  while (cursor->next()) ++entries;
  // The row, its index entry, the version before it, and the store's time.
  EXPECT_EQ(entries, 4);
}

TEST(UnloggedStores, HaveNoChangelogAndLastAsLongAsTheirDisk) {
  for (const bool persistent : {true, false}) {
    Rig rig([&](StreamsBuilder& builder) {
      builder.stream<Text, Text>("in")
          .group_by_key()
          .reduce(std::plus<>(), {.store = "s", .persistent = persistent, .logged = false})
          .to_stream()
          .to("out");
    });
    rig.send("in", "k", "a");
    rig.crash_and_restart(DiskFate::kept);
    rig.send("in", "k", "b");
    rig.crash_and_restart(DiskFate::lost);
    rig.send("in", "k", "c");
    EXPECT_THAT(rig.take(), ElementsAre("k=a@0", persistent ? "k=ab@0" : "k=b@0", "k=c@0"));
    EXPECT_EQ(rig.cluster().brokers().topics.find("app-s-changelog"), nullptr);
    EXPECT_THAT(rig.violation(), StartsWith("exactly_once"));
  }
}

}  // namespace
}  // namespace weir
