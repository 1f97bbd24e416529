#include <filesystem>

#include "commands.hpp"

namespace weir::cli {

int record(const RecordArguments& arguments) {
  std::error_code ignored;
  if (std::filesystem::equivalent(arguments.out, arguments.subject.file, ignored))
    throw UsageError("--out names the file that gives the topology, which would be lost");
  if (std::filesystem::equivalent(arguments.out, arguments.subject.config_file, ignored))
    throw UsageError("--out names the file of --config, which would be lost");
  [[maybe_unused]] const format::Scenario scenario =
      load_application(arguments.subject, arguments.brokers);
#ifdef WEIR_HAS_KAFKA
  record::make_recording(scenario, arguments);
  return exit_held;
#else
  throw_no_production_mode();
#endif
}

}  // namespace weir::cli
