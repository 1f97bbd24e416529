#pragma once

#include <absl/functional/function_ref.h>

#include <cstddef>
#include <cstdint>
#include <optional>

#include "base/chunked_vector.hpp"
#include "base/origin.hpp"
#include "state/local_store.hpp"

namespace weir::state {

struct TableRow;

// What all caches of a worker may hold together. A limit of 0 switches them off.
struct CacheBudget {
  std::size_t limit = 0;
  std::size_t used = 0;

  bool exceeded() const { return used > limit; }
};

// Holds back a store's writes, so that a key that is written often is forwarded and logged once.
// The values are in the store's row table, and this is the list of those rows, with their origins.
class RecordCache {
 public:
  // The bytes of its key and value last until the commit.
  struct Update {
    BytesView key;
    std::optional<BytesView> value;
    Timestamp timestamp = no_timestamp;
    Origin origin;
    TableRow* row = nullptr;
  };

  // In memory, `key_padding` zeros follow each update's key.
  RecordCache(LocalStore& local, CacheBudget& budget, std::size_t key_padding)
      : local_(local), budget_(budget), key_padding_(key_padding) {}
  ~RecordCache() { budget_.used -= bytes_; }
  RecordCache(const RecordCache&) = delete;
  RecordCache& operator=(const RecordCache&) = delete;

  bool enabled() const { return budget_.limit > 0; }
  std::size_t bytes() const { return bytes_; }
  // Null unless an update of the row is waiting.
  const Headers* headers_of(BytesView local_key) const;
  // The origin's topic must live as long as the task.
  void put(BytesView key, BytesView local_key, std::optional<BytesView> value, Timestamp timestamp,
           const Origin& origin);

  // Passes on the updates in order of last write. In any other order a later record's time could
  // close a window downstream before that window's last update got there. An update is dropped
  // unless `visit` calls keep().
  void flush(absl::FunctionRef<void(const Update&)> visit);
  void keep(const Update& update);

 private:
  static constexpr std::uint32_t no_entry = -1;

  struct Entry {
    Update update;
    // The origin's headers refer to these.
    Headers headers;
    std::size_t bytes = 0;
    std::uint32_t previous = no_entry;
    std::uint32_t next = no_entry;
  };

  void unlink(const Entry& entry);
  void resize(Entry& entry, std::size_t bytes);

  LocalStore& local_;
  CacheBudget& budget_;
  std::size_t key_padding_;
  ChunkedVector<Entry> entries_;
  // The ends of the list.
  std::uint32_t oldest_ = no_entry;
  std::uint32_t newest_ = no_entry;
  std::size_t bytes_ = 0;
};

}  // namespace weir::state
