// An alert for each device that has sent nothing for half a minute. Stream time stands still when
// all are silent, so the timers go by the wall clock.
#include <chrono>
#include <string>
#include <weir/registry.hpp>
#include <weir/streams.hpp>

namespace examples {
namespace {

using namespace std::chrono_literals;
using Text = std::string;

constexpr weir::Duration longest_silence = 30s;

const weir::KeyValueStoreSpec<Text, Text> last_readings{.name = "last-readings"};
const weir::TimersSpec<Text> silences{.name = "silences", .domain = weir::TimeDomain::wall_clock};

class WatchForSilence : public weir::Processor<Text, Text> {
  void init(Context& context) override {
    readings_ = context.store(last_readings);
    timers_ = context.timers(silences, [this, &context](const Text& device, weir::Timestamp) {
      context.forward(device, "silent after " + readings_.get(device).value_or("nothing"));
      readings_.erase(device);
    });
  }

  void process(const Record& record, Context& context) override {
    readings_.put(record.key, record.value);
    timers_.set(record.key, context.wall_clock() + longest_silence.count());
  }

  weir::KeyValueStore<Text, Text> readings_;
  weir::Timers<Text> timers_;
};

weir::Topology silent_devices() {
  weir::StreamsBuilder builder;
  builder.stream<Text, Text>("readings")
      .process([] { return WatchForSilence(); }, {.stores = {last_readings, silences}})
      .to("silent-devices");
  return builder.build();
}

std::vector<weir::InputRecord> random_readings(weir::Random& random) {
  std::vector<weir::InputRecord> records(5 + random.below(26));
  for (weir::InputRecord& record : records) {
    record = {"readings", "d" + std::to_string(random.below(6)),
              std::to_string(random.below(40)) + " C"};
  }
  return records;
}

const weir::Registration silent_devices_registration({
    .name = "silent-devices",
    .summary = "An alert for each device that has been silent for 30 seconds",
    .topology = silent_devices,
    .inputs = random_readings,
});

}  // namespace
}  // namespace examples
