// One final count of views for each page and five minutes. A view that comes more than a minute
// after its window is kept in a topic of its own.
#include <chrono>
#include <string>
#include <weir/registry.hpp>
#include <weir/streams.hpp>

#include "page_views.hpp"

namespace examples {
namespace {

using namespace std::chrono_literals;

weir::Topology five_minute_counts() {
  weir::StreamsBuilder builder;
  builder.stream<std::string, std::string>("page-views")
      .map([](const std::string& user, const std::string& page) { return std::pair(page, user); })
      .group_by_key({.name = "by-page"})
      .windowed_by(weir::tumbling(5min).grace(1min))
      .divert_late([](const auto& late) { late.to("late-views"); })
      .count("views")
      .suppress(weir::until_window_closes().named("final").max_records(100'000))
      .to_stream()
      .to("five-minute-counts");
  return builder.build();
}

const weir::Registration five_minute_counts_registration({
    .name = "five-minute-counts",
    .summary = "One final count of views for each page and five minutes",
    .topology = five_minute_counts,
    .inputs = random_page_views,
});

}  // namespace
}  // namespace examples
