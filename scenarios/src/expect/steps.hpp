#pragma once

#include <cstdint>
#include <string>

#include "document/error.hpp"

namespace weir::step {

enum class Order : std::uint8_t { exact, per_key, any };

// Expected records are a checked JSON array of RECORDs, since only the fields given are compared.
struct ExpectRecords {
  std::string topic;
  document::JsonPtr records;
  Order order = Order::exact;
};
struct ExpectTable {
  std::string topic;
  document::JsonPtr table;
};
struct ExpectStore {
  std::string store;
  document::JsonPtr entries;
};
struct ExpectDropped {
  std::int64_t count = 0;
};

// The step before it has stopped an instance, with an error that has this text in it.
struct ExpectStop {
  std::string message;
};

}  // namespace weir::step
