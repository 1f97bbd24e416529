// The inputs. A record follows from its index alone, so results can be worked out with no broker.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace weir::bench {

// 2020-01-01, which is also the start of a window.
constexpr std::int64_t epoch = 1'577'836'800'000;
constexpr std::int64_t records_per_millisecond = 10;
constexpr int words_per_line = 10;

// SplitMix64's finalizer.
inline std::uint64_t mix(std::uint64_t bits) {
  bits += 0x9e3779b97f4a7c15;
  bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
  return bits ^ (bits >> 31);
}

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

template <class Visitor>
void generate(Dataset dataset, Size size, Visitor visit) {
  Generated record;
  for (std::int64_t index = 0; index < size.records; ++index) {
    dataset(index, size.keys, record);
    visit(index, record);
  }
}

inline std::vector<Generated> generated(Dataset dataset, Size size) {
  std::vector<Generated> records;
  generate(dataset, size,
           [&](std::int64_t, const Generated& record) { records.push_back(record); });
  return records;
}

// 100 letters. Every key comes once in each `keys` records, in a scattered order. There are ten
// records to a millisecond, each out of order by up to half the grace period.
void event(std::int64_t index, std::int64_t keys, Generated& out);
// 100 letters for the key with that number, earlier than any event.
void row(std::int64_t index, std::int64_t keys, Generated& out);
// Words from a vocabulary of `keys`, about as uneven as Zipf's law has them.
void line(std::int64_t index, std::int64_t keys, Generated& out);

// Which row an event has the key of.
std::int64_t row_of_event(std::int64_t index, std::int64_t keys);

// "events", "rows", "lines", "persons", "auctions" or "bids".
Dataset dataset_named(std::string_view name);

}  // namespace weir::bench
