// Where a topology meets the world: input that stops or is broken, and calls that leave Kafka.
#include <optional>
#include <weir/effect.hpp>

#include "exhibit.hpp"

namespace gallery {
namespace {

const Shown quiet_partition({
    .name = "quiet-partition",
    .mistake = "A suppressed result that never comes",
    .build =
        [](weir::StreamsBuilder& builder, bool /*fixed*/) {
          builder.stream<Text, Text>("visits")
              .group_by_key()
              .windowed_by(weir::tumbling(1min).grace(10s))
              .count("per-minute")
              .suppress(weir::until_window_closes().named("final").max_records(100'000))
              .to_stream()
              .to("visits-per-minute");
        },
    .inputs = {visits()},
    .fixed_config = {{"idle.advance.ms", "20000"}},
    .checks = {.result_delay = 2min},
});

const Shown tombstone({
    .name = "tombstone",
    .mistake = "A tombstone kills the application at each restart",
    .build =
        [](weir::StreamsBuilder& builder, bool fixed) {
          builder.stream<Text, std::optional<Payment>>("payments")
              .filter([fixed](const std::optional<Payment>& paid) { return !fixed || paid; })
              // NOLINTNEXTLINE(bugprone-unchecked-optional-access): that is the mistake.
              .map_values([](const std::optional<Payment>& paid) { return paid.value().cents; })
              .to("amounts");
        },
    .inputs = {payments({.tombstones = true})},
});

const Shown poison_pill({
    .name = "poison-pill",
    .mistake = "An undecodable record kills the application at each restart",
    .build =
        [](weir::StreamsBuilder& builder, bool /*fixed*/) {
          builder.stream<Text, Payment>("payments")
              .map_values([](const Payment& payment) { return payment.cents; })
              .to("amounts");
        },
    .inputs = {payments({.undecodable = true})},
    .fixed_config = {{"deserialization.exception.handler", "skip"}},
});

struct Charge {
  Text id;
  Count cents = 0;
};

const Shown double_charge({
    .name = "double-charge",
    .mistake = "A payment call inside for_each",
    .build =
        [](weir::StreamsBuilder& builder, bool fixed) {
          weir::Effect<Charge>::Options bank{.name = "charge", .perform = [](const Charge&) {
                                               throw weir::Error("the gallery has no bank");
                                             }};
          if (fixed) bank.idempotency_key = [](const Charge& charge) { return charge.id; };
          builder.stream<Text, Payment>("payments")
              .for_each([charge = weir::Effect<Charge>(bank)](const Text& id, const Payment& paid) {
                charge(id, {id, paid.cents});
              });
        },
    .inputs = {payments()},
    .checks = {.require = {weir::Property::effects_once}},
});

}  // namespace
}  // namespace gallery
