
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "document/json_value.hpp"
#include "report/page.hpp"

namespace weir::report {
namespace {

// XML has no way to write most control characters, U+FFFE and U+FFFF, or bytes that are not UTF-8.
std::string escaped(const std::string& raw) {
  const auto text = nlohmann::json::parse(document::compact_text(raw)).get<std::string>();
  std::string out;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const auto byte = static_cast<unsigned char>(text[at]);
    if (std::string_view("<>&\"\n\r\t").find(text[at]) != std::string_view::npos) {
      out += fmt::format("&#{};", byte);
    } else if (byte < ' ') {
      out += fmt::format("\\u{:04x}", byte);
    } else if (text.compare(at, 3, "\uFFFE") == 0 || text.compare(at, 3, "\uFFFF") == 0) {
      out += "\uFFFD";
      at += 2;
    } else {
      out += text[at];
    }
  }
  return out;
}

std::string outcome_of(const Heading& heading) {
  if (heading.status == "interrupted") return "      <skipped message=\"interrupted\"/>\n";
  if (!heading.failure) return {};
  return fmt::format("      <{0} type=\"{1}\" message=\"{2}\">{2}</{0}>\n",
                     heading.status == "error" ? "error" : "failure",
                     escaped(heading.failure->property), escaped(heading.failure->message));
}

}  // namespace

std::string junit_xml(const std::string& suite, std::span<const Section> cases) {
  std::string body;
  double total = 0;
  for (const auto& [heading, runs, seconds] : cases) {
    total += seconds;
    body += fmt::format("    <testcase classname=\"{}\" name=\"{}\" time=\"{:.3f}\">\n{}", suite,
                        escaped(heading.title), seconds, outcome_of(heading));
    if (!heading.remarks.empty()) {
      body += fmt::format("      <system-out>{}</system-out>\n",
                          escaped(fmt::format("{}", fmt::join(heading.remarks, "\n"))));
    }
    body += "    </testcase>\n";
  }
  const auto count = [&](std::string_view status) {
    return std::ranges::count_if(
        cases, [&](const Section& each) { return each.heading.status == status; });
  };
  const std::string totals =
      fmt::format(R"(name="{}" tests="{}" failures="{}" errors="{}" skipped="{}" time="{:.3f}")",
                  suite, cases.size(), count("failed") + count("unchecked"), count("error"),
                  count("interrupted"), total);
  return fmt::format(
      "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
      "<testsuites {0}>\n  <testsuite {0}>\n{1}  </testsuite>\n</testsuites>\n",
      totals, body);
}

}  // namespace weir::report
