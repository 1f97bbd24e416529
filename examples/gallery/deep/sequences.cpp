// State machines that go wrong on one path: six particular events on one key, of a dozen kinds.
#include <set>

#include "parts.hpp"

namespace gallery {
namespace {

constexpr Count item_cents = 500;

struct Cart {
  Text stage = "shopping";
  Count items = 0;
  // Worked out once, so that a retried payment has the same amount.
  Count quote = 0;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Cart, stage, items, quote)

// Items and cents.
using Receipt = std::pair<Count, Count>;

std::optional<Receipt> update_cart(Cart& cart, const Text& event, bool fixed) {
  if (event == "emptied" || event == "expired") {
    cart = {};
  } else if (event == "added" || event == "removed" || event == "back") {
    if (fixed || cart.stage == "paying") cart.quote = 0;
    cart.stage = "shopping";
    if (event == "added") ++cart.items;
    if (event == "removed" && cart.items > 0) --cart.items;
  } else if (event == "checkout" && cart.stage == "shopping" && cart.items > 0) {
    if (cart.quote == 0) cart.quote = cart.items * item_cents;
    cart.stage = "paying";
  } else if (event == "declined" && cart.stage == "paying") {
    cart.stage = "declined";
  } else if (event == "retried" && cart.stage == "declined") {
    cart.stage = "paying";
  } else if (event == "paid" && cart.stage == "paying") {
    const Cart bought = std::exchange(cart, {});
    return Receipt(bought.items, bought.quote);
  }
  return std::nullopt;
}

const Shown stale_quote({
    .name = "stale-quote",
    .mistake = "A cart that is edited after a declined payment keeps its old price",
    .build =
        [](weir::StreamsBuilder& builder, bool fixed) {
          per_key<Cart, Receipt>(builder.stream<Text, Text>("carts"), "carts",
                                 [fixed](Cart& cart, const Text& event, auto& context) {
                                   if (const auto receipt = update_cart(cart, event, fixed))
                                     context.forward(*receipt);
                                 })
              .to("receipts");
        },
    .inputs = {weir::events("carts", weir::names("c"),
                            rc::gen::element<Text>("added", "back", "checkout", "declined",
                                                   "emptied", "expired", "paid", "removed",
                                                   "retried", "searched", "shared", "viewed"))},
    .invariant =
        [](const weir::FinishedRun& run) {
          for (const auto& [cart, receipts] : by_key(run.output<Text, Receipt>("receipts"))) {
            for (const auto& [items, cents] : receipts) {
              if (cents != items * item_cents)
                fail(cart, " paid ", cents, " for ", items, " items");
            }
          }
        },
});

struct Purchase {
  Text stage = "unpaid";
  bool disputed = false;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Purchase, stage, disputed)

// Returns the entry for the ledger, if there is one.
std::optional<Text> update_purchase(Purchase& order, const Text& event, bool fixed) {
  if (event == "paid" && order.stage == "unpaid") {
    order = {.stage = "paid"};
    return "charge";
  }
  if ((event == "cancelled" && order.stage == "paid") ||
      (event == "lost" && order.stage == "shipped") || (event == "chargeback" && order.disputed)) {
    order = {};
    return "refund";
  }
  if (event == "return-received" && order.stage == "returning") {
    order.stage = "unpaid";
    if (fixed) order.disputed = false;
    return "refund";
  }
  if (event == "shipped" && order.stage == "paid") order.stage = "shipped";
  if (event == "return-requested" && order.stage == "shipped") order.stage = "returning";
  if (event == "return-withdrawn" && order.stage == "returning") order.stage = "shipped";
  if (event == "disputed" && order.stage != "unpaid") order.disputed = true;
  if (event == "dispute-won" || event == "dispute-withdrawn") order.disputed = false;
  if (event == "archived") order = {};
  return std::nullopt;
}

const Shown double_refund({
    .name = "double-refund",
    .mistake = "A refund for a return leaves the order's dispute open",
    .build =
        [](weir::StreamsBuilder& builder, bool fixed) {
          per_key<Purchase, Text>(builder.stream<Text, Text>("orders"), "orders",
                                  [fixed](Purchase& order, const Text& event, auto& context) {
                                    if (const auto entry = update_purchase(order, event, fixed))
                                      context.forward(*entry);
                                  })
              .to("ledger");
        },
    .inputs = {weir::events(
        "orders", weir::names("o"),
        rc::gen::element<Text>("archived", "cancelled", "chargeback", "dispute-withdrawn",
                               "dispute-won", "disputed", "lost", "paid", "return-received",
                               "return-requested", "return-withdrawn", "shipped"))},
    .invariant =
        [](const weir::FinishedRun& run) {
          for (const auto& [order, entries] : by_key(run.output<Text, Text>("ledger"))) {
            bool charged = false;
            for (const Text& entry : entries) {
              if (entry == "refund" && !charged) fail(order, " has two refunds for one charge");
              charged = entry == "charge";
            }
          }
        },
});

// Addresses are numbered as the user enters them.
struct Account {
  bool authenticated = false;
  Count addresses = 0;
  bool change_pending = false;
  bool link_valid = false;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Account, authenticated, addresses, change_pending, link_valid)

// "mailed" or "verified", and the address.
using Notice = std::pair<Text, Count>;

std::optional<Notice> update_account(Account& account, const Text& event, bool fixed) {
  if (event == "logged-in") account.authenticated = true;
  if (event == "logged-out" || event == "timed-out" || event == "password-reset")
    account.authenticated = false;
  if (event == "link-expired" || event == "mail-bounced" || event == "password-reset")
    account.link_valid = false;
  if (event == "change-cancelled") account.change_pending = false;
  if (event == "address-entered" && account.authenticated) {
    if (fixed || account.change_pending) account.link_valid = false;
    account.change_pending = true;
    ++account.addresses;
  }
  if (event == "link-requested" && account.change_pending) {
    account.link_valid = true;
    return Notice("mailed", account.addresses);
  }
  if (event == "link-clicked" && account.change_pending && account.link_valid) {
    account.change_pending = account.link_valid = false;
    return Notice("verified", account.addresses);
  }
  return std::nullopt;
}

const Shown surviving_link({
    .name = "surviving-link",
    .mistake = "The link for a cancelled change of address verifies the next address",
    .build =
        [](weir::StreamsBuilder& builder, bool fixed) {
          per_key<Account, Notice>(builder.stream<Text, Text>("accounts"), "accounts",
                                   [fixed](Account& account, const Text& event, auto& context) {
                                     if (const auto notice = update_account(account, event, fixed))
                                       context.forward(*notice);
                                   })
              .to("notices");
        },
    .inputs = {weir::scripted([](weir::Script& script) {
      const auto any_event = rc::gen::element<Text>(
          "address-entered", "avatar-changed", "change-cancelled", "link-clicked", "link-expired",
          "link-requested", "logged-in", "logged-out", "mail-bounced", "password-reset",
          "profile-viewed", "timed-out");
      const Count users = *between(1, 3);
      const Count count = *between(1, 80);
      for (Count number = 0; number < count; ++number) {
        const Text user = "u" + std::to_string(*between(1, users));
        script.add<Text, Text>("accounts", {user, *any_event, number * 1s});
      }
    })},
    .invariant =
        [](const weir::FinishedRun& run) {
          for (const auto& [user, notices] : by_key(run.output<Text, Notice>("notices"))) {
            std::set<Count> mailed;
            for (const auto& [what, address] : notices) {
              if (what == "mailed") mailed.insert(address);
              if (!mailed.contains(address))
                fail("address ", address, " of ", user, " is verified, but never got a link");
            }
          }
        },
});

}  // namespace
}  // namespace gallery
