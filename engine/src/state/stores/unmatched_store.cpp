#include "state/stores/unmatched_store.hpp"

#include <algorithm>
#include <limits>

#include "base/time.hpp"
#include "state/stores/stored_headers.hpp"

namespace weir::state {
namespace {

using Place = UnmatchedStore::Place;
using Item = UnmatchedStore::Item;

// The first byte of a list whose items each have a length.
constexpr std::uint8_t sized_items = 1;
// Bits of the byte after a key's timestamp.
constexpr std::uint8_t left_side = 1;
constexpr std::uint8_t further_row = 2;
// A row that has reached either limit takes no more items.
constexpr std::size_t most_items = 32;
constexpr std::size_t most_list_bytes = 16'384;

Bytes key_of(const std::pair<Place, std::int32_t>& row) {
  const auto& [place, number] = row;
  Bytes key;
  put_int(key, place.timestamp);
  put_int<std::uint8_t>(key, (place.left ? left_side : 0) | (number > 0 ? further_row : 0));
  if (number > 0) put_int(key, number);
  return key + place.key;
}

std::pair<Place, std::int32_t> row_of(BytesView key) {
  BinaryReader reader(key);
  const auto timestamp = reader.get<Timestamp>();
  const auto flags = reader.get<std::uint8_t>();
  const std::int32_t number = (flags & further_row) != 0 ? reader.get<std::int32_t>() : 0;
  return {{timestamp, (flags & left_side) != 0, Bytes(reader.rest())}, number};
}

std::vector<Item> items_in(const std::optional<Row>& row) {
  std::vector<Item> items;
  if (!row) return items;
  BinaryReader list(row->value);
  list.get<std::uint8_t>();
  for (auto count = list.get<std::int32_t>(); count > 0; --count) {
    BinaryReader item(list.blob().value_or(""));
    item.get<std::uint8_t>();
    items.push_back({.value = Bytes(item.rest())});
  }
  if (list.rest().empty()) return items;
  for (Item& item : items) item.headers = read_headers(list);
  return items;
}

Bytes list_of(const std::vector<Item>& items, bool left) {
  Bytes list;
  put_int(list, sized_items);
  put_int(list, static_cast<std::int32_t>(items.size()));
  for (const Item& item : items) put_blob(list, static_cast<char>(left) + item.value);
  if (std::ranges::all_of(items, [](const Item& item) { return item.headers.empty(); }))
    return list;
  for (const Item& item : items) put_headers(list, item.headers);
  return list;
}

}  // namespace

void UnmatchedStore::add(const Place& place, Item item, Timestamp now) {
  std::set<RowId>& rows = rows_of(place.left);
  RowId id{place, std::numeric_limits<std::int32_t>::max()};
  const auto next = rows.upper_bound(id);
  id.second = next != rows.begin() && std::prev(next)->first == place ? std::prev(next)->second : 0;

  const std::optional<Row> last = get(key_of(id));
  std::vector<Item> items = items_in(last);
  if (items.size() >= spec().sizes.buffer(most_items) ||
      (last && last->value.size() + item.value.size() > most_list_bytes)) {
    items.clear();
    ++id.second;
  }
  items.push_back(std::move(item));
  put(key_of(id), list_of(items, place.left), now, {});
  rows.insert(std::move(id));
}

void UnmatchedStore::remove(const Place& place, Timestamp now) {
  std::set<RowId>& rows = rows_of(place.left);
  for (auto row = rows.lower_bound({place, 0}); row != rows.end() && row->first == place;
       row = rows.erase(row)) {
    put(key_of(*row), std::nullopt, now, {});
  }
}

std::optional<UnmatchedStore::Waiting> UnmatchedStore::take_before(Timestamp left_limit,
                                                                   Timestamp right_limit,
                                                                   Timestamp now) {
  std::set<RowId>* due = nullptr;
  for (const bool left : {false, true}) {
    std::set<RowId>& rows = rows_of(left);
    if (rows.empty() || rows.begin()->first.timestamp >= (left ? left_limit : right_limit))
      continue;
    if (due == nullptr || *rows.begin() < *due->begin()) due = &rows;
  }
  if (due == nullptr) return std::nullopt;
  RowId id = std::move(due->extract(due->begin()).value());
  const Bytes key = key_of(id);
  Waiting waiting{std::move(id.first), items_in(get(key))};
  put(key, std::nullopt, now, {});
  return waiting;
}

Timestamp UnmatchedStore::first_timestamp() const {
  Timestamp first = never;
  for (const std::set<RowId>& rows : rows_) {
    if (!rows.empty()) first = std::min(first, rows.begin()->first.timestamp);
  }
  return first;
}

void UnmatchedStore::start() {
  local().for_each([&](BytesView key, BytesView /*value*/) {
    const RowId id = row_of(key);
    rows_of(id.first.left).insert(id);
  });
}

}  // namespace weir::state
