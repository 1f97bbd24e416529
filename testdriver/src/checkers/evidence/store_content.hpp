#pragma once

#include <map>
#include <optional>
#include <string>

#include "checkers/evidence/evidence.hpp"

namespace weir::checkers {

// A store's unexpired entries, by the table's serialized key.
using StoreContent = std::map<Bytes, Record>;

StoreContent content_of(const state::StateStore& store);

// The key of the row that a record of the store's changelog writes.
BytesView row_key_in(const Record& change, const StoreSpec& store);

enum class Compaction : bool { undone, kept };

// What the committed records of a changelog amount to, worked out without the store's code. `time`
// is the store's, and decides which windows have expired.
StoreContent rebuild(const Evidence& evidence, TaskId task, StoreId store, Timestamp time,
                     Compaction compaction);

struct Difference {
  std::string key;
  std::string first;
  std::string second;
};

// The first key that differs, and what each side has for it, in words.
std::optional<Difference> first_difference(const StoreContent& first, const StoreContent& second,
                                           const StoreSpec& store, const Printer& print);

// By partition: the store's content in the instance that runs the task, or else as the log has it.
std::map<std::int32_t, StoreContent> current_content(const Evidence& evidence, StoreId store);

}  // namespace weir::checkers
