#include "state/unmatched_store.hpp"

#include <tuple>

#include "support/binary.hpp"

namespace weir {
namespace {

using Place = UnmatchedStore::Place;

// The first byte of a list whose items each have a length.
constexpr std::uint8_t sized_items = 1;

Bytes key_of(const Place& place) {
  Bytes key;
  put_int(key, place.timestamp);
  put_int<std::uint8_t>(key, place.left ? 1 : 0);
  return key + place.key;
}

Place place_of(BytesView key) {
  BinaryReader reader(key);
  return {reader.get<Timestamp>(), reader.get<std::uint8_t>() != 0, Bytes(reader.rest())};
}

std::vector<Bytes> values_in(const std::optional<Row>& row) {
  std::vector<Bytes> values;
  if (!row) return values;
  BinaryReader list(row->value);
  list.get<std::uint8_t>();
  for (auto count = list.get<std::int32_t>(); count > 0; --count) {
    BinaryReader item(list.blob().value_or(""));
    item.get<std::uint8_t>();
    values.emplace_back(item.rest());
  }
  return values;
}

}  // namespace

void UnmatchedStore::add(const Place& place, BytesView value, Timestamp now) {
  const Bytes key = key_of(place);
  std::vector<Bytes> values = values_in(get(key));
  values.emplace_back(value);
  Bytes list;
  put_int(list, sized_items);
  put_int(list, static_cast<std::int32_t>(values.size()));
  for (const Bytes& item : values) put_blob(list, static_cast<char>(place.left) + item);
  keys_.at(place.left ? 1 : 0).insert(key);
  write(key, list, now);
}

void UnmatchedStore::remove(const Place& place, Timestamp now) {
  const Bytes key = key_of(place);
  if (keys_.at(place.left ? 1 : 0).erase(key) > 0) write(key, std::nullopt, now);
}

std::optional<UnmatchedStore::Waiting> UnmatchedStore::take_before(Timestamp left_limit,
                                                                   Timestamp right_limit,
                                                                   Timestamp now) {
  const Bytes* first = nullptr;
  for (const bool left : {false, true}) {
    const std::set<Bytes>& keys = keys_.at(left ? 1 : 0);
    if (keys.empty() ||
        BinaryReader(*keys.begin()).get<Timestamp>() >= (left ? left_limit : right_limit))
      continue;
    if (first == nullptr || *keys.begin() < *first) first = &*keys.begin();
  }
  if (first == nullptr) return std::nullopt;
  Waiting waiting{place_of(*first), values_in(get(*first))};
  remove(waiting.place, now);
  return waiting;
}

void UnmatchedStore::start() {
  local().for_each([&](BytesView key, BytesView /*value*/) {
    keys_.at(place_of(key).left ? 1 : 0).emplace(key);
  });
}

void UnmatchedStore::write(const Bytes& key, std::optional<BytesView> list, Timestamp now) {
  std::ignore = put(key, list, now, {});
}

}  // namespace weir
