// The compiled half of the test drivers. Nothing in weir::detail is public API.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <typeinfo>
#include <vector>

#include "weir/detail/access.hpp"
#include "weir/detail/erased.hpp"
#include "weir/input.hpp"

namespace weir::detail {

class Driver;
struct Layouts;
struct Results;

struct RawRecord {
  std::optional<BytesView> key;
  std::optional<BytesView> value;
  Timestamp timestamp = 0;
  std::span<const Header> headers;
  std::int32_t partition = 0;
};

// Gets all records in their order, some at a time, and a number that their total is not above. They
// last for the call.
using TakeRecords = std::function<void(std::span<const RawRecord>, std::size_t most)>;

// An InputRecord in someone else's memory, without its topic.
struct RawInput {
  std::optional<BytesView> key;
  std::optional<BytesView> value;
  std::optional<Timestamp> timestamp;
  std::optional<std::int32_t> partition;
  std::span<const Header> headers;
};

// The serdes that a test reads or writes with, and the topic that they are told.
struct Codecs {
  CodecPtr key;
  CodecPtr value;
  std::string topic;
};

enum class Place : std::uint8_t { input, output, store };

// Those of the application with that id. Throws Error if there is none.
std::shared_ptr<const Results> results_of(const Results& results, const std::string& id);

// Completes `given` with the topology's own. Throws Error if there is no such place, or if those
// are for other types.
Codecs codecs_for(const Layouts& layouts, Place place, const std::string& name, Codecs given,
                  const std::type_info& key, const std::type_info& value);
Codecs codecs_for(const Results& results, Place place, const std::string& name, Codecs given,
                  const std::type_info& key, const std::type_info& value);
Codecs codecs_for(const Driver& driver, Place place, const std::string& name, Codecs given,
                  const std::type_info& key, const std::type_info& value);

void produce(Driver& driver, const std::string& topic, const RawInput& record);
void produce(Driver& driver, const std::string& topic, const std::vector<InputRecord>& records,
             bool aborted = false);
// What has been committed since the last call.
void read_new(Driver& driver, const std::string& topic, const TakeRecords& take);
void read_all(Driver& driver, const std::string& topic, const TakeRecords& take);
void entries_of(Driver& driver, const std::string& store, const TakeRecords& take);

void read_all(const Results& results, const std::string& topic, const TakeRecords& take);
// What came from outside its reader, in the order that it came.
void input_of(const Results& results, const std::string& topic, const TakeRecords& take);
void entries_of(const Results& results, const std::string& store, const TakeRecords& take);
std::int64_t drops_of(const Results& results);
std::map<std::string, std::int64_t> effects_of(const Results& results, const std::string& name);

}  // namespace weir::detail
