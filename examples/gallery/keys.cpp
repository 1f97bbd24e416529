// Records that should meet, and do not.
#include <algorithm>
#include <sstream>
#include <unordered_set>

#include "exhibit.hpp"

namespace gallery {
namespace {

const weir::KeyValueStoreSpec<Text, Count> totals{.name = "totals"};

class RunningTotal : public weir::ValueProcessor<Text, Payment, Count> {
  void init(Context& context) override { totals_ = context.store(totals); }
  void process(const Record& record, Context& context) override {
    const Count total = totals_.get(record.key).value_or(0) + record.value.cents;
    totals_.put(record.key, total);
    context.forward(total);
  }
  weir::KeyValueStore<Text, Count> totals_;
};

const Shown no_repartition({
    .name = "no-repartition",
    .mistake = "The key changes, then a stateful processor, with no repartition",
    .build =
        [](weir::StreamsBuilder& builder, bool fixed) {
          const auto by_customer =
              builder.stream<Text, Payment>("payments").select_key([](const Payment& paid) {
                return paid.customer;
              });
          (fixed ? by_customer.repartition({.name = "by-customer"}) : by_customer)
              .process_values([] { return RunningTotal(); }, {.stores = {totals}})
              .to("totals");
        },
    .inputs = {payments()},
});

const Shown foreign_partitioner({
    .name = "foreign-partitioner",
    .mistake = "One side of a join is written with librdkafka's default partitioner",
    .build =
        [](weir::StreamsBuilder& builder, bool fixed) {
          const auto customers = builder.table<Text, Text>("customers", {}, {.store = "customers"});
          const auto visits = builder.stream<Text, Text>("visits");
          (fixed ? visits.repartition({.name = "by-customer"}) : visits)
              .join(customers, [](const Text& page, const Text& name) { return name + " " + page; },
                    {.name = "named"})
              .to("named-visits");
        },
    .inputs = {visits(), weir::events("customers", weir::names("c"), weir::names("name"))},
    .producers = {{"visits", weir::ProducerKind::librdkafka}},
});

using Tags = std::unordered_set<Text>;

Tags tags_in(weir::BytesView text) {
  Tags tags;
  std::istringstream words{Text(text)};
  for (Text word; words >> word;) tags.insert(word);
  return tags;
}

weir::Serde<Tags> tags_serde(bool sorted) {
  return {[sorted](const Tags& tags, weir::Bytes& out) {
            std::vector<Text> list(tags.begin(), tags.end());
            if (sorted) std::ranges::sort(list);
            for (const Text& tag : list) out += tag + " ";
          },
          tags_in,
          {.encoding = weir::Encoding::string}};
}

const Shown unstable_key({
    .name = "unstable-key",
    .mistake = "Equal keys with different bytes",
    .build =
        [](weir::StreamsBuilder& builder, bool fixed) {
          builder.stream<Text, Text>("posts")
              .group_by([](const Text& text) { return tags_in(text); },
                        {.key_serde = tags_serde(fixed), .name = "by-tags"})
              .count("posts-by-tags")
              .to_stream()
              .to("tag-counts");
        },
    .inputs = {weir::events(
        "posts", weir::names("post"),
        rc::gen::apply([](const Text& first, const Text& second) { return first + " " + second; },
                       rc::gen::element<Text>("cats", "dogs", "food", "news"),
                       rc::gen::element<Text>("cats", "dogs", "food", "news")))},
});

}  // namespace
}  // namespace gallery
