// State that is lost, doubled, or never let go.
#include "exhibit.hpp"

namespace gallery {
namespace {

using Counts = weir::KeyValueStoreSpec<Text, Count>;

class CountInMember : public weir::ValueProcessor<Text, Text, Count> {
  void process(const Record& record, Context& context) override {
    context.forward(++counts_[record.key]);
  }
  std::map<Text, Count> counts_;
};

class CountInStore : public weir::ValueProcessor<Text, Text, Count> {
 public:
  explicit CountInStore(Counts spec) : spec_(std::move(spec)) {}

 private:
  void init(Context& context) override { counts_ = context.store(spec_); }
  void process(const Record& record, Context& context) override {
    const Count count = counts_.get(record.key).value_or(0) + 1;
    counts_.put(record.key, count);
    context.forward(count);
  }
  Counts spec_;
  weir::KeyValueStore<Text, Count> counts_;
};

void count_visits(weir::StreamsBuilder& builder, const Counts& counts) {
  builder.stream<Text, Text>("visits")
      .process_values([counts] { return CountInStore(counts); }, {.stores = {counts}})
      .to("visit-counts");
}

const Shown member_count({
    .name = "member-count",
    .mistake = "A count kept in a processor's member variable",
    .build =
        [](weir::StreamsBuilder& builder, bool fixed) {
          if (fixed) {
            count_visits(builder, {.name = "counts"});
            return;
          }
          builder.stream<Text, Text>("visits")
              .process_values([] { return CountInMember(); })
              .to("visit-counts");
        },
    .inputs = {visits()},
});

const Shown unlogged_store({
    .name = "unlogged-store",
    .mistake = "Output that depends on a store with no changelog",
    .build = [](weir::StreamsBuilder& builder,
                bool fixed) { count_visits(builder, {.name = "counts", .logged = fixed}); },
    .inputs = {visits()},
});

const weir::KeyValueStoreSpec<Text, weir::Timestamp> seen{.name = "seen"};
const weir::TimersSpec<Text> expiry{.name = "expiry", .domain = weir::TimeDomain::stream_time};

class DropRepeats : public weir::ValueProcessor<Text, Payment> {
 public:
  explicit DropRepeats(bool forgets) : forgets_(forgets) {}

 private:
  void init(Context& context) override {
    seen_ = context.store(seen);
    expiry_ = context.timers(expiry, [this](const Text& id, weir::Timestamp) { seen_.erase(id); });
  }
  void process(const Record& record, Context& context) override {
    if (seen_.get(record.key)) return;
    seen_.put(record.key, record.timestamp);
    if (forgets_) expiry_.set(record.key, record.timestamp + weir::Duration(1h).count());
    context.forward(record.value);
  }
  bool forgets_;
  weir::KeyValueStore<Text, weir::Timestamp> seen_;
  weir::Timers<Text> expiry_;
};

const Shown endless_ids({
    .name = "endless-ids",
    .mistake = "A store keyed by a unique id that never forgets",
    .build =
        [](weir::StreamsBuilder& builder, bool fixed) {
          builder.stream<Text, Payment>("payments")
              .process_values([fixed] { return DropRepeats(fixed); }, {.stores = {seen, expiry}})
              .to("unique-payments");
        },
    .inputs = {payments({.duplicates = true})},
    .checks = {.state = {{"seen", {.age = 2h}}}},
});

// The limit is scaled down with the messages, to keep runs quick.
const Shown growing_list({
    .name = "growing-list",
    .mistake = "A list aggregate that outgrows the record size limit",
    .build =
        [](weir::StreamsBuilder& builder, bool fixed) {
          builder.stream<Text, Text>("messages")
              .group_by_key()
              .aggregate([] { return std::vector<Text>(); },
                         [fixed](const Text&, const Text& message, std::vector<Text> thread) {
                           if (fixed && thread.size() == 3) thread.erase(thread.begin());
                           thread.push_back(message);
                           return thread;
                         },
                         "threads")
              .to_stream()
              .to("threads");
        },
    .inputs = {weir::events("messages", weir::names("t"),
                            rc::gen::map(rc::gen::inRange('a', 'z'),
                                         [](char letter) { return Text(2500, letter); }))},
    .config = {{"producer.message.max.bytes", "8192"}},
});

const Shown double_billing({
    .name = "double-billing",
    .mistake = "A billing counter under at-least-once",
    .build =
        [](weir::StreamsBuilder& builder, bool /*fixed*/) {
          builder.stream<Text, Text>("visits").group_by_key().count("billed").to_stream().to(
              "bills");
        },
    .inputs = {visits()},
    .config = {{"processing.guarantee", "at_least_once"}},
    .fixed_config = {{"processing.guarantee", "exactly_once_v2"}},
    .checks = {.require = {weir::Property::exactly_once}},
});

}  // namespace
}  // namespace gallery
