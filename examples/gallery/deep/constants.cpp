// Results that are wrong for one number or string among very many.
#include "parts.hpp"

namespace gallery {
namespace {

Count fee_for(Count cents, bool fixed) {
  constexpr Count large = 250'000;
  Count percent = 0;
  if (cents < large) percent = 2;
  if (fixed ? cents >= large : cents > large) percent = 1;
  return (cents * percent + 99) / 100;
}

const Shown tier_gap({
    .name = "tier-gap",
    .mistake = "An amount on the bound between two tiers of fees is in neither",
    .build =
        [](weir::StreamsBuilder& builder, bool fixed) {
          builder.stream<Text, Count>("transfers")
              .map_values([fixed](Count cents) { return fee_for(cents, fixed); })
              .to("fees");
        },
    .inputs = {weir::events("transfers", weir::names("a"), between(1, 1'000'000))},
    .invariant =
        [](const weir::FinishedRun& run) {
          for (const auto& [account, fees] : by_key(run.output<Text, Count>("fees"))) {
            for (const Count fee : fees) {
              if (fee <= 0) fail("a transfer of ", account, " was free");
            }
          }
        },
});

rc::Gen<Text> any_plate() {
  return rc::gen::mapcat(between(2, 7), [](Count length) {
    return rc::gen::container<Text>(
        static_cast<std::size_t>(length),
        rc::gen::elementOf(Text("ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789")));
  });
}

const Shown null_plate({
    .name = "null-plate",
    .mistake = "A real licence plate is taken for the marker of an unread one",
    .build =
        [](weir::StreamsBuilder& builder, bool fixed) {
          builder.stream<Text, Text>("passages")
              .filter_not([fixed](const Text& plate) {
                return plate.empty() || (!fixed && plate == "NULL");
              })
              .group_by([](const Text& plate) { return plate; }, {.name = "by-plate"})
              .count("tolls")
              .to_stream()
              .to("tolls");
        },
    // Keyed by gantry. A plate that could not be read is empty.
    .inputs = {weir::events("passages", weir::names("g"),
                            rc::gen::weightedOneOf<Text>({{19, any_plate()},
                                                          {1, rc::gen::just(Text())}}))},
    .invariant =
        [](const weir::FinishedRun& run) {
          std::map<Text, Count> passages;
          for (const auto& [gantry, plates] : by_key(run.input<Text, Text>("passages"))) {
            for (const Text& plate : plates) ++passages[plate];
          }
          passages.erase("");
          require_equal("the tolls", run.table<Text, Count>("tolls"), passages);
        },
});

struct Sale {
  Count terminal = 0;
  Count cents = 0;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Sale, terminal, cents)

// The synthetic sale of a monitor that has since been retired.
bool is_probe(const Sale& sale) { return sale.terminal == 4711 && sale.cents == 1234; }

const Shown leftover_probe({
    .name = "leftover-probe",
    .mistake = "A filter for a monitor's test sale drops a real one with its terminal and amount",
    .build =
        [](weir::StreamsBuilder& builder, bool fixed) {
          builder.stream<Text, Sale>("sales")
              .filter([fixed](const Sale& sale) { return fixed || !is_probe(sale); })
              .map_values([](const Sale& sale) { return sale.cents; })
              .group_by_key()
              .reduce([](Count total, Count cents) { return total + cents; }, "revenue")
              .to_stream()
              .to("revenue");
        },
    .inputs = {weir::events("sales", weir::names("shop"),
                            rc::gen::construct<Sale>(between(1, 9999), between(1, 50'000)))},
    .invariant =
        [](const weir::FinishedRun& run) {
          std::map<Text, Count> sold;
          for (const auto& [shop, sales] : by_key(run.input<Text, Sale>("sales"))) {
            for (const Sale& sale : sales) sold[shop] += sale.cents;
          }
          require_equal("the revenue", run.table<Text, Count>("revenue"), sold);
        },
});

}  // namespace
}  // namespace gallery
