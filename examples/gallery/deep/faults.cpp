// Mistakes that survive any one fault: it takes two, at the right moments.
#include "parts.hpp"

namespace gallery {
namespace {

const weir::KeyValueStoreSpec<Text, Text> payout_stages{.name = "stages"};
const weir::KeyValueStoreSpec<Text, Count> starts_in_review{.name = "starts", .logged = false};

class Payouts : public weir::ValueProcessor<Text, Text> {
 public:
  explicit Payouts(bool guards) : guards_(guards) {}

 private:
  // Reviews once crashed the service in a loop, so one that is open at two starts is rejected.
  void init(Context& context) override {
    stages_ = context.store(payout_stages);
    if (!guards_) return;
    starts_ = context.store(starts_in_review);
    for (const auto& [id, stage] : stages_.all()) {
      if (stage == "flagged") starts_.put(id, starts_.get(id).value_or(0) + 1);
    }
  }
  void process(const Record& record, Context& context) override {
    if (record.value != "approved") {
      stages_.put(record.key, record.value);
      return;
    }
    const bool poisonous = guards_ && starts_.get(record.key).value_or(0) >= 2;
    context.forward(poisonous ? "rejected" : "paid");
    stages_.erase(record.key);
    if (guards_) starts_.erase(record.key);
  }

  bool guards_;
  weir::KeyValueStore<Text, Text> stages_;
  weir::KeyValueStore<Text, Count> starts_;
};

const Shown crash_loop_guard({
    .name = "crash-loop-guard",
    .mistake = "A guard against crash loops blames an open review for any two restarts",
    .build =
        [](weir::StreamsBuilder& builder, bool fixed) {
          weir::Processed with{.stores = {payout_stages}};
          if (!fixed) with.stores.emplace_back(starts_in_review);
          builder.stream<Text, Text>("payouts")
              .process_values([fixed] { return Payouts(!fixed); }, with)
              .to("decisions");
        },
    // One payout in fifty is flagged for review.
    .inputs = {weir::scripted([](weir::Script& script) {
      const Count count = *between(1, 20);
      for (Count number = 0; number < count; ++number) {
        const Text id = "p" + std::to_string(number);
        const weir::Duration start = number * 10s;
        script.add<Text, Text>("payouts", {id, "requested", start});
        script.add<Text, Text>("payouts", {id, "scored", start + 1s});
        if (*between(1, 50) == 1) script.add<Text, Text>("payouts", {id, "flagged", start + 2s});
        script.add<Text, Text>("payouts", {id, "approved", start + 3s});
      }
    })},
});

const weir::KeyValueStoreSpec<Text, Text> payees{.name = "payees"};
const weir::KeyValueStoreSpec<Text, Text> payee_cache{.name = "payee-cache", .logged = false};

// A value is "pay", or else the seller's new bank account.
class PaySellers : public weir::ValueProcessor<Text, Text> {
 public:
  explicit PaySellers(bool caches) : caches_(caches) {}

 private:
  void init(Context& context) override {
    payees_ = context.store(payees);
    if (caches_) cache_ = context.store(payee_cache);
  }
  void process(const Record& record, Context& context) override {
    if (record.value != "pay") {
      payees_.put(record.key, record.value);
      if (caches_) cache_.erase(record.key);
      return;
    }
    std::optional<Text> account = caches_ ? cache_.get(record.key) : std::nullopt;
    if (!account) account = payees_.get(record.key);
    if (!account) return;
    if (caches_) cache_.put(record.key, *account);
    context.forward(*account);
  }

  bool caches_;
  weir::KeyValueStore<Text, Text> payees_;
  weir::KeyValueStore<Text, Text> cache_;
};

const Shown returning_task({
    .name = "returning-task",
    .mistake = "A local cache misses what changed while its task was on another instance",
    .build =
        [](weir::StreamsBuilder& builder, bool fixed) {
          weir::Processed with{.stores = {payees}};
          if (!fixed) with.stores.emplace_back(payee_cache);
          builder.stream<Text, Text>("sellers")
              .process_values([fixed] { return PaySellers(!fixed); }, with)
              .to("bank-transfers");
        },
    .inputs = {weir::events("sellers", weir::names("s"),
                            rc::gen::weightedOneOf<Text>({{19, rc::gen::just<Text>("pay")},
                                                          {1, weir::names("iban")}}))},
});

}  // namespace
}  // namespace gallery
