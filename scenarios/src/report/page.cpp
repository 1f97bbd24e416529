#include "report/page.hpp"

#include <absl/strings/str_replace.h>
#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "document/json_value.hpp"
#include "page_sources.hpp"

namespace weir::report {
namespace {

using nlohmann::json;

// Outside its strings JSON has no '<', and without one nothing ends a script or opens a comment.
std::string script_text(const json& value) {
  return absl::StrReplaceAll(document::compact_text(value), {{"<", "\\u003c"}});
}

}  // namespace

std::string script_string(std::string_view text) { return script_text(text); }

std::string page_with(std::span<const Section> sections) {
  json headings = json::array();
  std::string data;
  for (const auto& [heading, runs, seconds] : sections) {
    json entry = {{"status", heading.status}, {"remarks", heading.remarks}};
    if (heading.failure)
      entry.update(
          {{"property", heading.failure->property}, {"message", heading.failure->message}});
    entry["title"] = heading.title;
    if (runs.empty()) headings.push_back(entry);
    // The page opens on the first run that failed, so the application that the failure names leads.
    const std::string message = heading.failure ? heading.failure->message : "";
    std::vector<std::reference_wrapper<const RunData>> ordered(runs.begin(), runs.end());
    std::ranges::stable_partition(
        ordered, [&](const RunData& each) { return message.starts_with(each.application + ": "); });
    for (const RunData& each : ordered) {
      const auto& [application, run] = each;
      // Each run has an element of its own, which is parsed only when it is chosen.
      data += fmt::format("<script type=\"application/json\" id=\"run-{}\">{}</script>\n",
                          headings.size(), run);
      if (!application.empty()) entry["title"] = fmt::format("{} ({})", heading.title, application);
      headings.push_back(entry);
    }
  }
  data += fmt::format(R"(<script type="application/json" id="headings">{}</script>)",
                      script_text(headings));

  std::string page(page_source);
  constexpr std::string_view slot = "<!-- data -->";
  return page.replace(page.find(slot), slot.size(), data);
}

}  // namespace weir::report
