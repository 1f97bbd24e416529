// The inputs. A record follows from its index alone, so results can be worked out with no broker.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace weir::bench {

constexpr int words_per_line = 10;

struct Size {
  std::int64_t records = 0;
  std::int64_t keys = 0;
};

struct Generated {
  std::string key;
  std::string value;
  std::int64_t timestamp = 0;
};

// Each overwrites `out`, whose memory it reuses.
using Dataset = void (*)(std::int64_t index, std::int64_t keys, Generated& out);

// 100 letters. Every key comes once in each `keys` records, in a scattered order. There are ten
// records to a millisecond, each out of order by up to half the grace period.
void event(std::int64_t index, std::int64_t keys, Generated& out);
// 100 letters for the key with that number, earlier than any event.
void row(std::int64_t index, std::int64_t keys, Generated& out);
// Words from a vocabulary of `keys`, about as uneven as Zipf's law has them.
void line(std::int64_t index, std::int64_t keys, Generated& out);

// Which row an event has the key of.
std::int64_t row_of_event(std::int64_t index, std::int64_t keys);

// "events", "rows" or "lines".
Dataset dataset_named(std::string_view name);

}  // namespace weir::bench
