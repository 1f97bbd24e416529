#include "commands.hpp"
#include "reset/application_reset.hpp"
#include "scenario/times.hpp"
#include "support/numbers.hpp"

namespace weir::cli {
namespace {

Timestamp time_in(const std::string& text) {
  try {
    const std::optional<Timestamp> millis = parse_integer<Timestamp>(text);
    const Timestamp time = millis ? *millis : parse_time(text);
    if (time < 0) throw ScenarioError("a time cannot be negative");
    return time;
  } catch (const ScenarioError& error) {
    throw UsageError(std::string("--to-time: ") + error.what());
  }
}

Destination destination_of(const ResetArguments& arguments) {
  using enum Destination::Kind;
  if (arguments.to_offset) return {offset, *arguments.to_offset};
  if (arguments.to_time) return {time, time_in(*arguments.to_time)};
  return {arguments.to_latest ? latest : earliest};
}

}  // namespace

int reset(const ResetArguments& arguments) {
  [[maybe_unused]] const Destination destination = destination_of(arguments);
  const Scenario scenario = load_application(arguments.subject, arguments.brokers);
#ifdef WEIR_HAS_KAFKA
  reset_application(scenario.topology(), Settings::from(scenario.config), destination,
                    arguments.execute);
  return exit_held;
#else
  throw_no_production_mode();
#endif
}

}  // namespace weir::cli
