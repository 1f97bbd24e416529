#include <fmt/format.h>

#include "clients/world.hpp"
#include "weir/loop_driver.hpp"

namespace weir::plain {
namespace {

class SimulatedWorld final : public World {
 public:
  Process& connect() override { return driver_.connect(); }
  std::string new_topic(std::int32_t partitions) override { return topic(used_++, partitions); }
  std::string new_name() override { return fmt::format("name-{}", ++names_); }

 private:
  static std::string topic(int number, std::int32_t partitions) {
    return fmt::format("topic-{}-of-{}", number, partitions);
  }

  static Driver::Options options() {
    // Each repeat of the tests has other schedules.
    static std::uint64_t seed = 0;
    Driver::Options options{.seed = seed++};
    for (int number = 0; number < 4; ++number) {
      for (const std::int32_t count : {1, 2, 3}) options.partitions[topic(number, count)] = count;
    }
    return options;
  }

  Driver driver_{options()};
  int used_ = 0;
  int names_ = 0;
};

}  // namespace

std::unique_ptr<World> make_world() { return std::make_unique<SimulatedWorld>(); }

}  // namespace weir::plain
