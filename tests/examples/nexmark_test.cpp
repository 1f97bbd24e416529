// Each query against its batch model. The input is in the order of its times, so nothing is late.
#include "nexmark.hpp"

#include <algorithm>
#include <span>
#include <weir/matchers.hpp>
#include <weir/property.hpp>

#include "examples/nexmark_models.hpp"
#include "support/share.hpp"

namespace examples::nexmark {
namespace {

using namespace std::chrono_literals;
using nexmark_models::Events;
using nexmark_models::Results;
using nlohmann::json;
using Text = std::string;

struct Query {
  Text name;
  weir::TopologyFactory topology;
  std::set<Text> inputs;
  Text output;
  Results (*model)(const Events&) = nullptr;
  // Of the output's keys.
  std::optional<weir::Duration> window_size;
  // Its values are longs, and not JSON.
  bool counts = false;
};

void PrintTo(const Query& query, std::ostream* out) { *out << query.name; }

const weir::TestSerdes<Text, Text> as_bytes{weir::default_serde<Text>(),
                                            weir::default_serde<Text>()};

Results results_in(const Query& query, const std::vector<weir::TestRecord<Text, Text>>& output) {
  Results results;
  for (const auto& record : output) {
    const Text key = record.key.value_or("null");
    const Text bytes = record.value.value_or("null");
    const json value = query.counts ? json(weir::default_serde<std::int64_t>().deserialize(bytes))
                                    : json::parse(bytes);
    if (query.window_size) {
      const auto [id, window] =
          weir::windowed_serde(as_bytes.key_serde, *query.window_size).deserialize(key);
      results.insert(nexmark_models::line(id, window.start, window.end, value));
    } else {
      results.insert(nexmark_models::line(key, value));
    }
  }
  return results;
}

nexmark_models::Event as_event(const Text& topic, const auto& record, weir::Timestamp time) {
  return {topic, record.key.value_or(""), time, json::parse(record.value.value_or(""))};
}

// A cluster that gets its input in batches, each of which is all in the log before any is read.
class BatchRun {
 public:
  BatchRun(const Query& query, std::int32_t partitions, int instances, std::uint64_t seed)
      : query_(query),
        instances_(instances),
        random_(seed),
        cluster_(query.topology, {.partitions = partitions, .instances = instances, .seed = seed}) {
  }

  void expect_model(std::size_t batch_size, bool faults) {
    const std::vector<weir::InputRecord> records = random_events(random_, query_.inputs, 120);
    for (std::span rest(records); !rest.empty();) {
      const auto batch = rest.first(std::min(batch_size, rest.size()));
      rest = rest.subspan(batch.size());
      cluster_.without_settling([&] {
        for (const weir::InputRecord& record : batch) produce(record);
        if (faults) inject_faults();
      });
    }
    cluster_.advance_stream_time(events_.back().time + 60'000);

    const Results expected = query_.model(events_);
    EXPECT_GE(expected.size(), 3);
    EXPECT_EQ(results_in(query_, cluster_.output(query_.output, as_bytes).read()), expected);
    EXPECT_THAT(cluster_.drop_report(), testing::IsEmpty());
    EXPECT_THAT(cluster_, weir::HoldsProperties());
  }

 private:
  void produce(const weir::InputRecord& record) {
    events_.push_back(as_event(record.topic, record, record.timestamp.value_or(0)));
    cluster_.input(record.topic, as_bytes).pipe(record.key, record.value, events_.back().time);
  }

  // Each finds the batch partly done.
  void inject_faults() {
    const int crashed = busy_instance();
    cluster_.crash(crashed, {.disk = weir::DiskFate::lost});
    cluster_.start(crashed);
    const int paused = busy_instance();
    cluster_.pause(paused);
    cluster_.resume(paused);
    cluster_.run(random_.between(1, 200));
    cluster_.rebalance();
  }

  int busy_instance() {
    cluster_.run(random_.between(1, 200));
    return static_cast<int>(random_.between(0, instances_ - 1));
  }

  const Query& query_;
  int instances_;
  weir::Random random_;
  weir::ClusterDriver cluster_;
  Events events_;
};

class Nexmark : public testing::TestWithParam<Query> {
 protected:
  static void expect_model_on_each_cluster(std::size_t batch_size, bool faults) {
    std::uint64_t seed = batch_size;
    for (const std::int32_t partitions : {2, 3, 4}) {
      for (const int instances : {1, 2, 3}) {
        SCOPED_TRACE(testing::Message() << partitions << " partitions, " << instances
                                        << " instances, batches of " << batch_size);
        BatchRun(GetParam(), partitions, instances, ++seed).expect_model(batch_size, faults);
        if (HasFailure()) return;
      }
    }
  }
};

TEST_P(Nexmark, EqualsItsModelOnABacklog) { expect_model_on_each_cluster(120, false); }

TEST_P(Nexmark, EqualsItsModelInSmallBatches) { expect_model_on_each_cluster(7, false); }

TEST_P(Nexmark, EqualsItsModelThroughCrashesPausesAndRebalances) {
  expect_model_on_each_cluster(120, true);
  expect_model_on_each_cluster(30, true);
}

void add_to(weir::Script& script, const weir::InputRecord& record) {
  const json fields = json::parse(record.value.value_or(""));
  const weir::Timestamp time = record.timestamp.value_or(0);
  if (record.topic == "persons") {
    script.add<Id, Person>(record.topic, {record.key, fields.get<Person>(), time});
  } else if (record.topic == "auctions") {
    script.add<Id, Auction>(record.topic, {record.key, fields.get<Auction>(), time});
  } else {
    script.add<Id, Bid>(record.topic, {record.key, fields.get<Bid>(), time});
  }
}

// The search also varies the cache, the commit interval, threads and standbys.
TEST_P(Nexmark, EqualsItsModelUnderEveryKindOfFault) {
  const Query& query = GetParam();
  const auto write = [&](weir::Script& script) {
    weir::Random random(*rc::gen::resize(rc::kNominalSize, rc::gen::arbitrary<std::uint64_t>()));
    for (const auto& record : random_events(random, query.inputs, 50)) add_to(script, record);
  };
  const auto equals_model = [&](const weir::FinishedRun& run) {
    Events events;
    for (const Text& topic : query.inputs) {
      for (const auto& record : run.input(topic, as_bytes))
        events.push_back(as_event(topic, record, record.timestamp));
    }
    EXPECT_EQ(results_in(query, run.output(query.output, as_bytes)), query.model(events));
    EXPECT_EQ(run.dropped(), 0);
  };
  weir::expect_holds({.topology = query.topology,
                      .inputs = {weir::scripted(write)},
                      .invariant = equals_model,
                      .close_windows = true,
                      .runs = 32 / weir::testing_support::share,
                      .name = "nexmark-" + query.name});
}

const std::vector<Query> queries = {
    {"q3",
     local_item_suggestion,
     {"persons", "auctions"},
     "local-items",
     nexmark_models::local_items},
    {"q5", hot_items, {"bids"}, "hot-items", nexmark_models::hot_items, 10s},
    {"q7", highest_bids, {"bids"}, "highest-bids", nexmark_models::highest_bids, 10s},
    {"q8", new_sellers, {"persons", "auctions"}, "new-sellers", nexmark_models::new_sellers, 10s},
    {"q11",
     bidder_sessions,
     {"bids"},
     "bidder-sessions",
     nexmark_models::bidder_sessions,
     weir::variable_size,
     true},
};

INSTANTIATE_TEST_SUITE_P(Queries, Nexmark, testing::ValuesIn(queries),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace examples::nexmark
