// The wall clock at the turn of an hour or a day, and clocks that disagree.
#include <algorithm>

#include "parts.hpp"

namespace gallery {
namespace {

constexpr Count hour_ms = weir::Duration(1h).count();
constexpr Count day_ms = 24 * hour_ms;

constexpr Count codes_per_hour = 2;

struct Quota {
  Count hour = 0;
  Count used = 0;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Quota, hour, used)

const Shown refilled_quota({
    .name = "refilled-quota",
    .mistake = "An hourly quota is refilled by a clock that is still in the hour before",
    .build =
        [](weir::StreamsBuilder& builder, bool fixed) {
          // Each code that is sent is reported with the hour whose quota it used.
          per_key<Quota, Count>(builder.stream<Text, Text>("code-requests"), "quotas",
                                [fixed](Quota& quota, const Text&, auto& context) {
                                  const Count hour = context.wall_clock() / hour_ms;
                                  if (fixed ? hour > quota.hour : hour != quota.hour)
                                    quota = {.hour = hour};
                                  if (quota.used == codes_per_hour) return;
                                  ++quota.used;
                                  context.forward(quota.hour);
                                })
              .to("codes-sent");
        },
    .inputs = {weir::events("code-requests", weir::names("u"),
                            rc::gen::element<Text>("sms", "voice"))},
    .invariant =
        [](const weir::FinishedRun& run) {
          for (const auto& [user, hours] : by_key(run.output<Text, Count>("codes-sent"))) {
            for (const Count hour : hours) {
              const Count sent = std::ranges::count(hours, hour);
              if (sent > codes_per_hour) fail(user, " got ", sent, " codes in hour ", hour);
            }
          }
        },
});

constexpr Count hold_ms = weir::Duration(15min).count();

const weir::KeyValueStoreSpec<Text, weir::Timestamp> held_since{.name = "held-since"};
const weir::TimersSpec<Text> hold_ends{.name = "hold-ends", .domain = weir::TimeDomain::wall_clock};

// Releases each seat that is not bought in time, and reports how long its hold was.
class HoldSeats : public weir::ValueProcessor<Text, Text, Count> {
 public:
  explicit HoldSeats(bool fixed) : fixed_(fixed) {}

 private:
  void init(Context& context) override {
    since_ = context.store(held_since);
    ends_ = context.timers(hold_ends, [this, &context](const Text& seat, weir::Timestamp end) {
      if (const auto since = since_.get(seat)) context.forward(end - *since);
      since_.erase(seat);
    });
  }
  void process(const Record& record, Context& context) override {
    if (record.value == "bought") {
      since_.erase(record.key);
      ends_.cancel(record.key);
      return;
    }
    // A simulated clock starts at 0, so one that is behind can be negative.
    const weir::Timestamp now = std::max<weir::Timestamp>(context.wall_clock(), 0);
    const weir::Timestamp today = now - now % day_ms;
    const Count time_of_day_shown = (now + hold_ms) % day_ms;
    since_.put(record.key, now);
    ends_.set(record.key, fixed_ ? now + hold_ms : today + time_of_day_shown);
  }

  bool fixed_;
  weir::KeyValueStore<Text, weir::Timestamp> since_;
  weir::Timers<Text> ends_;
};

const Shown midnight_hold({
    .name = "midnight-hold",
    .mistake = "A deadline made of today's date and a time of day is in the past before midnight",
    .build =
        [](weir::StreamsBuilder& builder, bool fixed) {
          builder.stream<Text, Text>("seats")
              .process_values([fixed] { return HoldSeats(fixed); },
                              {.stores = {held_since, hold_ends}})
              .to("released");
        },
    .inputs = {weir::events("seats", weir::names("s"), rc::gen::element<Text>("held", "bought"))},
    .invariant =
        [](const weir::FinishedRun& run) {
          for (const auto& [seat, holds] : by_key(run.output<Text, Count>("released"))) {
            for (const Count held : holds) {
              if (held < hold_ms) fail(seat, " was released early: its hold was ", held, " ms");
            }
          }
        },
    .final_wait = 20min,
});

}  // namespace
}  // namespace gallery
