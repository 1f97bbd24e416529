// Each deep mistake of the gallery is real: one story gives a wrong result, and with the fix the
// right one.
#include <gtest/gtest.h>

#include <weir/test_driver.hpp>

#include "exhibit.hpp"

namespace gallery {
namespace {

using Cluster = weir::ClusterDriver;
using Json = nlohmann::json;
using Texts = std::vector<Text>;

// Runs `story` on NAME and on NAME-mended, starting with the previous version if there is one.
template <class Story>
void witness(const Text& name, const Story& story, const Json& wrong, const Json& right) {
  for (const bool fixed : {false, true}) {
    const weir::RegisteredTopology& shown = registered(fixed ? name + "-mended" : name);
    Cluster cluster((shown.previous.empty() ? shown : registered(shown.previous)).topology,
                    {.config = shown.config});
    if constexpr (std::invocable<Story, Cluster&>) {
      EXPECT_EQ(Json(story(cluster)), fixed ? right : wrong) << shown.name;
    } else {
      EXPECT_EQ(Json(story(cluster, shown.topology)), fixed ? right : wrong) << shown.name;
    }
    if (fixed) {
      EXPECT_EQ(cluster.violation(), std::nullopt);
    }
  }
}

template <class V = Text>
void send(Cluster& cluster, const Text& topic, const std::vector<V>& values) {
  for (const V& value : values) cluster.input<Text, V>(topic).pipe("k", value);
}

// Null if there is none.
template <class V = Text>
Json last(Cluster& cluster, const Text& topic) {
  const auto records = cluster.output<Text, V>(topic).read();
  return records.empty() ? Json() : Json(records.back().value.value_or(V()));
}

template <class V = Text>
std::size_t count(Cluster& cluster, const Text& topic) {
  return cluster.output<Text, V>(topic).read().size();
}

void hand_over(Cluster& cluster, int from, int to) {
  cluster.stop(from);
  cluster.start(to);
}

TEST(Sequences, StaleQuote) {
  const auto story = [](Cluster& cluster) {
    send(cluster, "carts", Texts{"added", "checkout", "declined", "added", "checkout", "paid"});
    return last<std::pair<Count, Count>>(cluster, "receipts");
  };
  witness("stale-quote", story, {2, 500}, {2, 1000});
}

TEST(Sequences, DoubleRefund) {
  const auto story = [](Cluster& cluster) {
    send(cluster, "orders",
         Texts{"paid", "shipped", "return-requested", "disputed", "return-received", "chargeback"});
    return count(cluster, "ledger");
  };
  witness("double-refund", story, 3, 2);
}

TEST(Sequences, SurvivingLink) {
  const auto story = [](Cluster& cluster) {
    send(cluster, "accounts",
         Texts{"logged-in", "address-entered", "link-requested", "change-cancelled",
               "address-entered", "link-clicked"});
    return last<std::pair<Text, Count>>(cluster, "notices");
  };
  witness("surviving-link", story, {"verified", 2}, {"mailed", 1});
}

TEST(Constants, TierGap) {
  const auto story = [](Cluster& cluster) {
    send<Count>(cluster, "transfers", {250'000});
    return last<Count>(cluster, "fees");
  };
  witness("tier-gap", story, 0, 2500);
}

TEST(Constants, NullPlate) {
  const auto story = [](Cluster& cluster) {
    send(cluster, "passages", Texts{"AB123", "", "NULL"});
    return cluster.output<Text, Count>("tolls").table();
  };
  witness("null-plate", story, {{"AB123", 1}}, {{"AB123", 1}, {"NULL", 1}});
}

TEST(Constants, LeftoverProbe) {
  const auto story = [](Cluster& cluster) {
    const auto sales =
        cluster.input<Text, Json>("sales", {.value_serde = weir::json_serde<Json>()});
    sales.pipe("k", Json{{"terminal", 4711}, {"cents", 1}});
    sales.pipe("k", Json{{"terminal", 1}, {"cents", 1234}});
    sales.pipe("k", Json{{"terminal", 4711}, {"cents", 1234}});
    return last<Count>(cluster, "revenue");
  };
  witness("leftover-probe", story, 1235, 2469);
}

TEST(Thresholds, LostCarry) {
  const auto story = [](Cluster& cluster) {
    send(cluster, "bookings", std::vector<Count>(201, 1));
    return last<Count>(cluster, "balances");
  };
  witness("lost-carry", story, 101, 201);
}

TEST(Thresholds, FullBatch) {
  const auto story = [](Cluster& cluster) {
    // The first is billed at once, by the punctuation at the first record.
    for (int ride = 0; ride < 252; ++ride)
      cluster.input<Text, Count>("rides").pipe("r" + std::to_string(ride), 300, ride * 1s);
    cluster.advance_stream_time(1h);
    return count<Count>(cluster, "bills");
  };
  witness("full-batch", story, 251, 252);
}

TEST(Thresholds, NarrowTotal) {
  const auto story = [](Cluster& cluster) {
    send(cluster, "downloads", std::vector<Count>(86, 25'000'000));
    return last<Count>(cluster, "usage");
  };
  witness("narrow-total", story, 2'150'000'000 - (Count{1} << 32), 2'150'000'000);
}

TEST(Faults, CrashLoopGuard) {
  const auto restarts = [](int times) {
    return [times](Cluster& cluster) {
      send(cluster, "payouts", Texts{"requested", "scored", "flagged"});
      for (int restart = 0; restart < times; ++restart) hand_over(cluster, 0, 0);
      send(cluster, "payouts", Texts{"approved"});
      return last(cluster, "decisions");
    };
  };
  witness("crash-loop-guard", restarts(1), "paid", "paid");
  witness("crash-loop-guard", restarts(2), "rejected", "paid");
}

TEST(Faults, ReturningTask) {
  const auto story = [](Cluster& cluster) {
    send(cluster, "sellers", Texts{"iban1", "pay"});
    hand_over(cluster, 0, 1);
    send(cluster, "sellers", Texts{"iban2"});
    hand_over(cluster, 1, 0);
    send(cluster, "sellers", Texts{"pay"});
    return last(cluster, "bank-transfers");
  };
  witness("returning-task", story, "iban1", "iban2");
}

TEST(Clocks, RefilledQuota) {
  const auto story = [](Cluster& cluster) {
    send(cluster, "code-requests", Texts{"sms", "sms"});
    cluster.advance_wall_clock(1h);
    send(cluster, "code-requests", Texts{"sms"});
    hand_over(cluster, 0, 1);
    cluster.skew_clock(1, -1min);
    send(cluster, "code-requests", Texts{"sms"});
    return last<Count>(cluster, "codes-sent");
  };
  witness("refilled-quota", story, 0, 1);
}

TEST(Clocks, MidnightHold) {
  const auto story = [](Cluster& cluster) {
    cluster.advance_wall_clock(23h + 50min);
    send(cluster, "seats", Texts{"held"});
    cluster.advance_wall_clock(1min);
    const std::size_t after_a_minute = count<Count>(cluster, "released");
    cluster.advance_wall_clock(15min);
    return std::pair(after_a_minute, count<Count>(cluster, "released"));
  };
  witness("midnight-hold", story, {1, 0}, {0, 1});
}

TEST(Upgrades, RenumberedEnum) {
  const auto story = [](Cluster& cluster, const weir::TopologyFactory& next) {
    send(cluster, "scans", Texts{"collected", "sorted", "refused"});
    cluster.upgrade(next, {.version = "2"});
    send(cluster, "scans", Texts{"handed-over"});
    return last(cluster, "outcomes");
  };
  witness("renumbered-enum", story, "delivered", "returned");
}

TEST(Upgrades, RefundInFlight) {
  const auto story = [](Cluster& cluster, const weir::TopologyFactory& next) {
    send<Payment>(cluster, "payments", {{"ada", 500}});
    cluster.without_settling([&] {
      cluster.slow("app-by-customer-repartition", 1min);
      send<Payment>(cluster, "payments", {{"ada", -200}});
      cluster.advance_wall_clock(5s);
      cluster.upgrade(next, {.version = "2"});
    });
    return last<Count>(cluster, "spending");
  };
  witness("refund-in-flight", story, 700, 300);
}

TEST(Upgrades, UnknownStatus) {
  const auto story = [](Cluster& cluster, const weir::TopologyFactory& next) {
    cluster.start(1);
    const int owner = cluster.owner_of("cards", 0);
    cluster.pause(1 - owner);
    cluster.upgrade(next, {.version = "2", .instance = owner});
    send(cluster, "cards", Texts{"stolen"});
    cluster.resume(1 - owner);
    cluster.stop(owner);
    send(cluster, "cards", Texts{"purchase"});
    return last(cluster, "authorizations");
  };
  witness("unknown-status", story, "approved", "declined");
}

}  // namespace
}  // namespace gallery
