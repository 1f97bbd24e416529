// What the examples about page views share. In the topic "page-views" the key is a user, and the
// value is a page.
#pragma once

#include <algorithm>
#include <array>
#include <vector>
#include <weir/input.hpp>
#include <weir/random.hpp>

namespace examples {

// Bursts and long pauses, in whole minutes so that many fall where a window ends. Some come late.
inline std::vector<weir::InputRecord> random_page_views(weir::Random& random) {
  constexpr weir::Timestamp minute = 60'000;
  std::vector<weir::InputRecord> views(5 + random.below(46));
  weir::Timestamp now = 0;
  for (weir::InputRecord& view : views) {
    now += minute * random.between(0, random.one_in(6) ? 45 : 2);
    const weir::Timestamp delay = random.one_in(5) ? minute * random.between(1, 60) : 0;
    view = {"page-views", random.pick(std::array{"ada", "bob", "cy"}),
            random.pick(std::array{"/", "/cart", "/help"}),
            std::max<weir::Timestamp>(now - delay, 0)};
  }
  return views;
}

}  // namespace examples
