// What a scenario may ask for. docs/scenarios.md lists the same figures.
#pragma once

#include <cstddef>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string_view>

#include "weir/types.hpp"

namespace weir::document {

constexpr int max_instances = 64;
constexpr int max_partitions = 1024;

// Copying JSON and forwarding a record both recurse, so these protect the stack.
constexpr std::size_t max_inline_nodes = 256;
// Leaves room below max_json_nesting for each node to wrap a value from a file once more.
constexpr std::size_t max_file_nesting = 128;

// Together these keep a replay within 1.5 GB of address space.
struct SizeLimits {
  std::size_t scenario_bytes = std::size_t{128} << 20;
  std::size_t scenario_values = 4'000'000;
  std::size_t steps = 500'000;
  std::size_t line_bytes = std::size_t{16} << 20;
  // Of the JSON in a line or in a record's bytes.
  std::size_t record_values = 500'000;
  std::size_t records = 500'000;
  std::size_t record_bytes = std::size_t{128} << 20;
  // The weight_of() all expected records, and of one value that an inline node makes.
  std::size_t expected_bytes = std::size_t{512} << 20;
  std::size_t computed_bytes = std::size_t{32} << 20;
  std::size_t run_bytes = std::size_t{1200} << 20;
  std::size_t visits = 10'000'000;
};

// Multiplied by WEIR_LIMIT_FACTOR. Throws ScenarioError if that is no whole number.
const SizeLimits& size_limits();

// Ends each message about a size limit.
constexpr std::string_view how_to_raise =
    ". With more memory, WEIR_LIMIT_FACTOR=N multiplies the limits on size";

// Roughly how many bytes of memory the value takes.
std::size_t weight_of(const nlohmann::json& value);

// Counts a scenario's records as they are read, from all of its files. Throws ScenarioError.
class RecordCount {
 public:
  void add_input(const std::optional<Bytes>& key, const std::optional<Bytes>& value,
                 const Headers& headers);
  void add_state(const std::optional<Bytes>& key, const std::optional<Bytes>& value,
                 const Headers& headers);
  void add_expected(const nlohmann::json& record);

  // The memory that the records take in a run, other than the input that it is given.
  std::size_t held_bytes() const { return expected_bytes_ + state_bytes_; }

 private:
  void add_one();

  std::size_t records_ = 0;
  std::size_t bytes_ = 0;
  std::size_t expected_bytes_ = 0;
  std::size_t state_bytes_ = 0;
};

}  // namespace weir::document
