// The compiled half of the test drivers. Nothing in weir::detail is public API.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <typeinfo>
#include <vector>

#include "weir/detail/erased.hpp"
#include "weir/input.hpp"

namespace weir {
inline namespace topology {
class Layout;
}
namespace topologies {
class Cluster;
}
}  // namespace weir

namespace weir::detail {

class Driver;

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

const topologies::Cluster& cluster_of(const Driver& driver);
const Layout& layout_of(const topologies::Cluster& cluster);

// Completes `given` with the topology's own. Throws Error if there is no such place, or if those
// are for other types.
Codecs codecs_for(const Layout& layout, Place place, const std::string& name, Codecs given,
                  const std::type_info& key, const std::type_info& value);

void produce(Driver& driver, std::vector<InputRecord> records, bool aborted = false);
// What has been committed since the last call.
std::vector<RawRecord> read_new(Driver& driver, const std::string& topic);
std::vector<RawRecord> read_all(const topologies::Cluster& cluster, const std::string& topic);
// What came from outside, in the order that it came.
std::vector<RawRecord> input_of(const topologies::Cluster& cluster, const std::string& topic);
std::int64_t drops_of(const topologies::Cluster& cluster);
std::vector<RawRecord> entries_of(const topologies::Cluster& cluster, const std::string& store);
std::map<std::string, std::int64_t> effects_of(const topologies::Cluster& cluster,
                                               const std::string& name);

}  // namespace weir::detail
