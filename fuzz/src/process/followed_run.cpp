#include "process/followed_run.hpp"

#include <unistd.h>

#include <utility>

#include "kernel/shared_memory.hpp"
#include "process/trial.hpp"
#include "report/run_report.hpp"

namespace weir::process {
namespace {

constexpr char application_tag = 'A';
constexpr char run_tag = 'D';

}  // namespace

void send_runs(const std::vector<report::RunData>& runs, const kernel::ToParent& parent) {
  for (const auto& [application, json] : runs) {
    parent.send(application_tag, application);
    parent.send(run_tag, json);
  }
}

std::vector<report::RunData> runs_sent_by(const kernel::Child& child) {
  std::vector<report::RunData> runs;
  std::string application;
  for (const auto& [tag, text] : child.messages()) {
    if (tag == application_tag) application = text;
    if (tag == run_tag) runs.push_back({application, text});
  }
  return runs;
}

std::vector<report::RunData> follow_apart(const std::function<format::Scenario()>& scenario,
                                          const run::RunOptions& options) {
  const auto heard = kernel::share_with_children<std::uint64_t>();
  // A process that dies sends nothing, so a second one repeats the run and stops just before that.
  std::uint64_t last = 0;
  const auto follow = [&](const kernel::ToParent& parent) {
    const format::Scenario own = scenario();
    if (has_upgrade(own)) return;
    watch_for_saved_hang(own);
    run::RunOptions followed = options;
    followed.trace = nullptr;
    const report::RunReport report(own, followed, [&] {
      if (++*heard != last) return;
      send_runs(report.data(std::nullopt), parent);
      _exit(0);
    });
    const std::unique_ptr<run::ScenarioRun> run = run::run_scenario(own, followed);
    send_runs(report.data(run->failure()), parent);
  };
  for (int tries = 0; tries < 2; ++tries, last = std::exchange(*heard, 0)) {
    try {
      const std::unique_ptr<kernel::Child> child = run_to_end(follow);
      if (child && child->find(run_tag) != nullptr) return runs_sent_by(*child);
    } catch (const Error&) {
      break;  // The heading has said what is wrong.
    }
  }
  return {};
}

}  // namespace weir::process
