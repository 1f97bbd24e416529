// The pages of each visit, sent once the user has been away for half an hour.
#include <chrono>
#include <set>
#include <string>
#include <weir/json.hpp>
#include <weir/registry.hpp>
#include <weir/streams.hpp>

#include "page_views.hpp"

namespace examples {
namespace {

using namespace std::chrono_literals;

struct Visit {
  int views = 0;
  std::set<std::string> pages;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Visit, views, pages)

Visit add_view(const std::string& /*user*/, const std::string& page, Visit visit) {
  ++visit.views;
  visit.pages.insert(page);
  return visit;
}

// A late view can fall between two visits, and make them one.
Visit merge_visits(const std::string& /*user*/, Visit earlier, const Visit& later) {
  earlier.views += later.views;
  earlier.pages.insert(later.pages.begin(), later.pages.end());
  return earlier;
}

weir::Topology user_sessions() {
  weir::StreamsBuilder builder;
  builder.stream<std::string, std::string>("page-views")
      .group_by_key()
      .windowed_by(weir::session(30min).grace(15min).emit(weir::EmitStrategy::on_close))
      .aggregate([] { return Visit(); }, add_view, merge_visits, {.store = "visits"})
      .to_stream()
      .to("user-sessions");
  return builder.build();
}

const weir::Registration user_sessions_registration({
    .name = "user-sessions",
    .summary = "The pages of each user's visit, once it is over",
    .topology = user_sessions,
    .inputs = random_page_views,
});

}  // namespace
}  // namespace examples
