// The local disk. RocksDB and the simulated disk both stand behind it, and both pass
// tests/contract. Keys are ordered as unsigned bytes. Failures throw StorageError.
//
// A Storage is safe from any thread. Reads of a database may run beside each other, and beside a
// write of other keys.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "weir/errors.hpp"
#include "weir/types.hpp"

namespace weir::inline ports {

class StorageError : public Error {
 public:
  using Error::Error;
};

// The database's files are damaged. Whichever call found that, opening it throws this from then on,
// until it is removed.
class CorruptStorage : public StorageError {
 public:
  using StorageError::StorageError;
};

struct Mutation {
  enum class Kind : std::uint8_t { put, erase, erase_range };
  Kind kind = Kind::put;
  Bytes key;
  // For `put` the value; for `erase_range` the exclusive end of the range that starts at `key`.
  Bytes operand;
};
using WriteBatch = std::vector<Mutation>;

// Walks a range in key order. It must be destroyed before the next write to its database.
class Cursor {
 public:
  virtual ~Cursor() = default;
  // Moves to the first entry, then to each next one; false at the end.
  virtual bool next() = 0;
  // Valid until the following next().
  virtual BytesView key() const = 0;
  virtual BytesView value() const = 0;
  // How many tombstones the last next() stepped over.
  virtual std::size_t tombstones_passed() const { return 0; }
};

class Database {
 public:
  virtual ~Database() = default;
  // False if the key is absent.
  virtual bool get(BytesView key, Bytes& value) = 0;
  // From `from` up to, but not including, `to`.
  virtual std::unique_ptr<Cursor> scan(BytesView from, BytesView to) = 0;
  // Applies the batch in order, whole or not at all. It outlives the process; a power failure may
  // lose the latest batches since sync(), but never one in the middle.
  virtual void write(const WriteBatch& batch) = 0;
  virtual void sync() = 0;

  // An estimate of the space that a range takes; 0 where there is none to be had cheaply.
  virtual std::uint64_t approximate_bytes(BytesView /*from*/, BytesView /*to*/) { return 0; }
};

// One instance's state directory. It must outlive its databases.
class Storage {
 public:
  virtual ~Storage() = default;
  // Creates the database if it is new. Throws if it is open already.
  virtual std::unique_ptr<Database> open(const std::string& name) = 0;
  // Deletes a database that is not open; nothing happens if there is none.
  virtual void remove(const std::string& name) = 0;
  // The names of all databases, sorted.
  virtual std::vector<std::string> list() = 0;

  // The directory's id. A directory that has none yet takes `proposal`, permanently.
  virtual std::string identity(const std::string& proposal) = 0;
};

}  // namespace weir::inline ports
