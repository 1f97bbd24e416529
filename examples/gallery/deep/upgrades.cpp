// Versions that are each right alone, and wrong when one meets what the other wrote.
#include "parts.hpp"

namespace gallery {
namespace {

// The numbers that a version stores for its enumerators. A parcel on its way has 0.
struct ParcelStages {
  std::optional<Count> damaged;
  Count returning = 0;
};

void track_parcels(weir::StreamsBuilder& builder, const ParcelStages& stages) {
  per_key<Count, Text>(builder.stream<Text, Text>("scans"), "parcels",
                       [stages](Count& stage, const Text& scan, auto& context) {
                         if (scan == "damaged" && stage == 0) stage = stages.damaged.value_or(0);
                         if (scan == "refused") stage = stages.returning;
                         if (scan != "handed-over") return;
                         context.forward(stage == stages.returning ? "returned" : "delivered");
                         stage = 0;
                       })
      .to("outcomes");
}

const Shown renumbered_enum({
    .name = "renumbered-enum",
    .mistake = "A new enumerator takes the number that another is stored under",
    .build =
        [](weir::StreamsBuilder& builder, bool fixed) {
          track_parcels(builder, fixed ? ParcelStages{.damaged = 2, .returning = 1}
                                       : ParcelStages{.damaged = 1, .returning = 2});
        },
    // One parcel in a hundred is damaged, and one is refused.
    .inputs = {weir::scripted([](weir::Script& script) {
      const Count count = *between(1, 20);
      for (Count number = 0; number < count; ++number) {
        const Text id = "p" + std::to_string(number);
        const weir::Duration start = number * 10s;
        script.add<Text, Text>("scans", {id, "collected", start});
        script.add<Text, Text>("scans", {id, "sorted", start + 1s});
        if (*between(1, 100) == 1) script.add<Text, Text>("scans", {id, "damaged", start + 2s});
        if (*between(1, 100) == 1) script.add<Text, Text>("scans", {id, "refused", start + 3s});
        script.add<Text, Text>("scans", {id, "handed-over", start + 4s});
      }
    })},
    .invariant =
        [](const weir::FinishedRun& run) {
          std::map<Text, std::vector<Text>> outcomes;
          for (const auto& [parcel, scans] : by_key(run.input<Text, Text>("scans"))) {
            bool refused = false;
            for (const Text& scan : scans) {
              if (scan == "refused") refused = true;
              if (scan == "handed-over")
                outcomes[parcel].emplace_back(std::exchange(refused, false) ? "returned"
                                                                            : "delivered");
            }
          }
          require_equal("the outcomes", by_key(run.output<Text, Text>("outcomes")), outcomes);
        },
    .before = [](weir::StreamsBuilder& builder) { track_parcels(builder, {.returning = 1}); },
});

// What goes through the repartition topic.
struct Posting {
  Count cents = 0;
  bool refund = false;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Posting, cents, refund)

void add_up_spending(weir::StreamsBuilder& builder, bool writes_flag, bool reads_flag) {
  builder.stream<Text, Payment>("payments")
      .map([writes_flag](const Payment& paid) {
        const bool flagged = writes_flag && paid.cents < 0;
        return std::pair(paid.customer, Posting{flagged ? -paid.cents : paid.cents, flagged});
      })
      .group_by_key({.name = "by-customer"})
      .aggregate([] { return Count{0}; },
                 [reads_flag](const Text&, const Posting& posting, Count total) {
                   return reads_flag && posting.refund ? total - posting.cents
                                                       : total + posting.cents;
                 },
                 "spending")
      .to_stream()
      .to("spending");
}

const Shown refund_in_flight({
    .name = "refund-in-flight",
    .mistake = "A sign replaces a flag, while flagged refunds are still in a repartition topic",
    .build =
        [](weir::StreamsBuilder& builder, bool fixed) {
          add_up_spending(builder, /*writes_flag=*/false, /*reads_flag=*/fixed);
        },
    // One payment in a hundred is a refund.
    .inputs = {weir::events(
        "payments", weir::names("p"),
        rc::gen::construct<Payment>(rc::gen::element<Text>("ada", "bob", "cy"),
                                    rc::gen::weightedOneOf<Count>({{99, between(1, 1000)},
                                                                   {1, between(-1000, -1)}})),
        {.keys = weir::Keys::fresh})},
    .invariant =
        [](const weir::FinishedRun& run) {
          std::map<Text, Count> spent;
          for (const auto& [id, all] : by_key(run.input<Text, Payment>("payments"))) {
            for (const Payment& paid : all) spent[paid.customer] += paid.cents;
          }
          require_equal("the spending", run.table<Text, Count>("spending"), spent);
        },
    .before =
        [](weir::StreamsBuilder& builder) {
          add_up_spending(builder, /*writes_flag=*/true, /*reads_flag=*/true);
        },
});

void authorize_cards(weir::StreamsBuilder& builder, bool writes_stolen, bool reads_stolen) {
  per_key<Text, Text>(builder.stream<Text, Text>("cards"), "cards",
                      [=](Text& status, const Text& event, auto& context) {
                        if (event == "frozen") status = "blocked";
                        if (event == "stolen") status = writes_stolen ? "stolen" : "blocked";
                        if (event == "reissued") status.clear();
                        if (event != "purchase") return;
                        const bool blocked =
                            status == "blocked" || (reads_stolen && status == "stolen");
                        context.forward(blocked ? "declined" : "approved");
                      })
      .to("authorizations");
}

// The new version reads all that the old one wrote, so an upgrade of all at once is safe.
const Shown unknown_status({
    .name = "unknown-status",
    .mistake = "In a rolling deploy, an old instance gets a status that only the new ones know",
    .build =
        [](weir::StreamsBuilder& builder, bool fixed) {
          authorize_cards(builder, /*writes_stolen=*/!fixed, /*reads_stolen=*/true);
        },
    .inputs = {weir::events("cards", weir::names("card"),
                            rc::gen::weightedElement<Text>({{40, "purchase"},
                                                            {2, "frozen"},
                                                            {1, "stolen"},
                                                            {3, "reissued"}}))},
    .invariant =
        [](const weir::FinishedRun& run) {
          std::map<Text, std::vector<Text>> answers;
          for (const auto& [card, events] : by_key(run.input<Text, Text>("cards"))) {
            bool usable = true;
            for (const Text& event : events) {
              if (event == "purchase") {
                answers[card].emplace_back(usable ? "approved" : "declined");
              } else {
                usable = event == "reissued";
              }
            }
          }
          require_equal("the answers", by_key(run.output<Text, Text>("authorizations")), answers);
        },
    .before =
        [](weir::StreamsBuilder& builder) {
          authorize_cards(builder, /*writes_stolen=*/false, /*reads_stolen=*/false);
        },
});

}  // namespace
}  // namespace gallery
