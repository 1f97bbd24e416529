#include <algorithm>

#include "commands.hpp"
#include "coordination/upgrade/changes.hpp"
#include "description/description.hpp"
#include "print_result.hpp"
#include "terminal.hpp"

namespace weir::cli {
namespace {

std::vector<std::string> blind_spots(const coordination::Footprint& before,
                                     const coordination::Footprint& after) {
  std::vector<std::string> spots{
      "what functions and serdes do, such as a change of a JSON type's fields; an upgrade step "
      "tests that"};
  if (!before.knows_partitions || !after.knows_partitions) {
    spots.emplace_back(
        "the partitions of the inputs, which only a scenario file, or a description of one, gives");
  }
  return spots;
}

std::string_view overlap_in_words(bool passed, bool tasks_match) {
  if (!tasks_match)
    return "The tasks differ, so all old instances must stop before a new one starts.";
  return passed ? "The tasks match, so the two can overlap as different application.versions."
                : "The tasks match, so a new instance would not be refused.";
}

}  // namespace

int check_upgrade(const UpgradeArguments& arguments) {
  const auto& [old_file, new_file, as_json] = arguments;
  const coordination::Footprint before = description::read_footprint(old_file);
  const coordination::Footprint after = description::read_footprint(new_file);
  coordination::Changes changes;
  coordination::compare_stores(before, after, changes);
  coordination::compare_topics(before, after, changes);
  std::ranges::stable_sort(changes, std::greater(), &coordination::Change::harm);
  const bool passed =
      std::ranges::count(changes, coordination::Harm::loss, &coordination::Change::harm) == 0;
  const bool rolling = tasks_match(before, after);

  if (as_json) {
    nlohmann::json listed = nlohmann::json::array();
    for (const coordination::Change& change : changes) {
      listed.push_back({{"kind", change.kind},
                        {"name", change.name},
                        {"loses_state", change.harm == coordination::Harm::loss},
                        {"message", change.message}});
    }
    print_json({{"passed", passed},
                {"tasks_match", rolling},
                {"changes", listed},
                {"not_checked", blind_spots(before, after)}});
  } else {
    for (const coordination::Change& change : changes)
      fmt::print("{}: {}\n",
                 change.harm == coordination::Harm::loss ? painted("loss", Colour::red)
                                                         : painted("warning", Colour::yellow),
                 change.message);
    for (const std::string& spot : blind_spots(before, after))
      fmt::print("not checked: {}\n", spot);
    fmt::print("{} {}\n", passed ? "No state would be lost." : "State would be lost.",
               overlap_in_words(passed, rolling));
  }
  return passed ? exit_held : exit_failed;
}

}  // namespace weir::cli
