// Code that is right until there is enough: records on a key, keys in a task, or bytes in a total.
#include <numeric>

#include "parts.hpp"

namespace gallery {
namespace {

// The latest bookings, and the sum of all before them.
struct Statement {
  Count carried = 0;
  std::vector<Count> page;

  Count page_total() const { return std::reduce(page.begin(), page.end()); }
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Statement, carried, page)

const Shown lost_carry({
    .name = "lost-carry",
    .mistake = "Each full page of bookings replaces the balance that was carried forward",
    .build =
        [](weir::StreamsBuilder& builder, bool fixed) {
          builder.stream<Text, Count>("bookings")
              .group_by_key()
              .aggregate([] { return Statement(); },
                         [fixed](const Text&, Count cents, Statement statement) {
                           if (statement.page.size() == 100) {
                             statement.carried =
                                 (fixed ? statement.carried : 0) + statement.page_total();
                             statement.page.clear();
                           }
                           statement.page.push_back(cents);
                           return statement;
                         },
                         "statements")
              .to_stream()
              .map_values([](const Statement& held) { return held.carried + held.page_total(); })
              .to("balances");
        },
    .inputs = {weir::events("bookings", weir::names("a"), between(-5000, 5000))},
    .invariant =
        [](const weir::FinishedRun& run) {
          require_equal("the balance", run.table<Text, Count>("balances"),
                        sums(run.input<Text, Count>("bookings")));
        },
});

const weir::KeyValueStoreSpec<Text, Count> unbilled{.name = "unbilled"};

class BillHourly : public weir::Processor<Text, Count> {
 public:
  explicit BillHourly(bool fixed) : fixed_(fixed) {}

 private:
  static constexpr std::size_t batch_size = 250;

  void init(Context& context) override {
    unbilled_ = context.store(unbilled);
    context.schedule(1h, weir::TimeDomain::stream_time,
                     [this, &context](weir::Timestamp) { bill(context); });
  }
  void process(const Record& record, Context&) override {
    unbilled_.put(record.key, unbilled_.get(record.key).value_or(0) + record.value);
  }
  void bill(Context& context) {
    std::vector<weir::KeyValue<Text, Count>> batch;
    const auto send = [&] {
      for (const auto& [ride, cents] : batch) context.forward(ride, cents);
      batch.clear();
    };
    for (const auto& row : unbilled_.all()) {
      unbilled_.erase(row.key);
      if (batch.size() == batch_size) {
        send();
        if (!fixed_) continue;
      }
      batch.push_back(row);
    }
    send();
  }

  bool fixed_;
  weir::KeyValueStore<Text, Count> unbilled_;
};

const Shown full_batch({
    .name = "full-batch",
    .mistake = "The row that finds a batch full is left out of the next",
    .build =
        [](weir::StreamsBuilder& builder, bool fixed) {
          builder.stream<Text, Count>("rides")
              .process([fixed] { return BillHourly(fixed); }, {.stores = {unbilled}})
              .to("bills");
        },
    .inputs = {weir::events("rides", weir::names("r"), between(300, 9000),
                            {.keys = weir::Keys::fresh, .spacing = 1s})},
    .invariant =
        [](const weir::FinishedRun& run) {
          std::map<Text, Count> known = run.store<Text, Count>("unbilled");
          for (const auto& [ride, cents] : sums(run.output<Text, Count>("bills")))
            known[ride] += cents;
          require_equal("the billed and unbilled cents", known,
                        sums(run.input<Text, Count>("rides")));
        },
    .close_windows = true,
});

template <class Total>
void add_up_downloads(weir::StreamsBuilder& builder) {
  builder.stream<Text, Count>("downloads")
      .group_by_key()
      .aggregate(
          [] { return Total{0}; },
          [](const Text&, Count bytes, Total total) { return static_cast<Total>(total + bytes); },
          "usage")
      .to_stream()
      .map_values([](Total total) { return Count{total}; })
      .to("usage");
}

const Shown narrow_total({
    .name = "narrow-total",
    .mistake = "A total of bytes in 32 bits",
    .build =
        [](weir::StreamsBuilder& builder, bool fixed) {
          fixed ? add_up_downloads<std::int64_t>(builder) : add_up_downloads<std::int32_t>(builder);
        },
    .inputs = {weir::events("downloads", weir::names("c"), between(1, 25'000'000))},
    .invariant =
        [](const weir::FinishedRun& run) {
          require_equal("the usage", run.table<Text, Count>("usage"),
                        sums(run.input<Text, Count>("downloads")));
        },
});

}  // namespace
}  // namespace gallery
