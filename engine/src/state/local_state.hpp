#pragma once

#include <cstddef>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "ports/storage.hpp"
#include "state/key_shape.hpp"
#include "topology/graph.hpp"

namespace weir::state {

class StoreData;

// The data of one task's stores, and the memory that the persistent ones share.
class LocalState {
 public:
  // With no database, every store stays in memory. `sharers` objects use that database.
  explicit LocalState(Database* database = nullptr, std::size_t sharers = 1);
  ~LocalState();
  LocalState(const LocalState&) = delete;
  LocalState& operator=(const LocalState&) = delete;

  // The first call for a store makes its data, so only the owner may make that one.
  StoreData& data_of(const StoreSpec& spec, const KeyShape& shape);
  // An estimate for a persistent store, as of the last checkpoint.
  std::uint64_t approximate_bytes(const StoreSpec& spec) const;

  bool has_uncommitted() const;
  bool has_unsaved() const;
  // Whether the persistent stores' rows should be saved and evicted now.
  bool is_full() const;

  // These need stores with nothing uncommitted, and no other thread may read meanwhile.
  // What brings the database up to date. It must be written before anything else is done.
  WriteBatch take_unsaved();
  // With nothing unsaved: if it is full, evicts the oldest rows, or `all` of them.
  void make_room(bool all = false);
  // Tells the database how much memory the rows take.
  void charge_memory();

 private:
  std::size_t memory_bytes() const;
  std::size_t memory_limit() const { return database_->row_memory_limit() / sharers_; }

  Database* database_;
  std::size_t sharers_;
  std::ptrdiff_t charged_ = 0;
  // How many more bytes the rows that are read may take.
  std::ptrdiff_t room_ = 0;
  std::map<std::string, std::unique_ptr<StoreData>, std::less<>> stores_;
  // In the order in which they were made.
  std::vector<StoreData*> persistent_;
};

}  // namespace weir::state
