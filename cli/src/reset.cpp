#include "commands.hpp"
#include "reset/application_reset.hpp"

namespace weir::cli {
namespace {

Destination destination_of(const ResetArguments& arguments) {
  using enum Destination::Kind;
  if (arguments.to_offset) return {offset, *arguments.to_offset};
  if (arguments.to_time) return {time, time_in("--to-time", *arguments.to_time)};
  if (arguments.to_latest) return {latest};
  return {.kind = earliest, .is_default = !arguments.to_earliest};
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
