// The compiled half of the test drivers. Nothing in weir::detail is public API.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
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
  std::optional<Bytes> key;
  std::optional<Bytes> value;
  Timestamp timestamp = 0;
  Headers headers;
  std::int32_t partition = 0;
};

// The serdes that a test reads or writes with, and the topic that they are told.
struct Codecs {
  CodecPtr key;
  CodecPtr value;
  std::string topic;
};

enum class Place : std::uint8_t { input, output, store };

const Results& results_of(const Driver& driver);
// Those of the application with that id. Throws Error if there is none.
std::shared_ptr<const Results> results_of(const Results& results, const std::string& id);

// Completes `given` with the topology's own. Throws Error if there is no such place, or if those
// are for other types.
Codecs codecs_for(const Layouts& layouts, Place place, const std::string& name, Codecs given,
                  const std::type_info& key, const std::type_info& value);
Codecs codecs_for(const Results& results, Place place, const std::string& name, Codecs given,
                  const std::type_info& key, const std::type_info& value);

void produce(Driver& driver, std::vector<InputRecord> records, bool aborted = false);
// What has been committed since the last call.
std::vector<RawRecord> read_new(Driver& driver, const std::string& topic);
std::vector<RawRecord> read_all(const Results& results, const std::string& topic);
// What came from outside its reader, in the order that it came.
std::vector<RawRecord> input_of(const Results& results, const std::string& topic);
std::int64_t drops_of(const Results& results);
std::vector<RawRecord> entries_of(const Results& results, const std::string& store);
std::map<std::string, std::int64_t> effects_of(const Results& results, const std::string& name);

}  // namespace weir::detail
