// The seam between typed processors and their stores, and the node that runs them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "weir/detail/flow.hpp"
#include "weir/detail/rows.hpp"
#include "weir/metrics.hpp"

namespace weir {

enum class TimeDomain : bool { stream_time, wall_clock };

// Options for a processor's forward(). What is left out is taken from the current record.
struct Forwarded {
  // The default in a punctuation is the time passed to it, and in a timer the time that was set.
  std::optional<Timestamp> timestamp;
  // The default in a punctuation or a timer is no headers.
  std::optional<std::span<const Header>> headers;
  // Sends the record only to the child node with this name.
  std::string_view child;
};

namespace detail {

struct StoreDefinition {
  enum class Kind : std::uint8_t { key_value, window, session, versioned, timers };

  Kind kind = Kind::key_value;
  std::string name;
  // `row_key` is `key` or, in a store of windows or sessions, the windowed one made from it.
  CodecPtr key;
  CodecPtr row_key;
  CodecPtr value;
  const std::type_info* key_type = nullptr;
  const std::type_info* value_type = nullptr;
  Duration window_size{0};
  // For a versioned store, its history.
  Duration retention{0};
  bool persistent = true;
  bool logged = true;
  // Only for timers: see TimersSpec.
  bool after_backlog = false;
};

// A store as one processor sees it.
class StoreAccess {
 public:
  virtual ~StoreAccess() = default;

  // The key without its window.
  virtual Bytes encode_key(const void* key) = 0;
  // The result of a decode is valid until the next call.
  virtual const void* decode_row_key(BytesView bytes) = 0;
  virtual const void* decode_value(BytesView bytes) = 0;

  virtual std::optional<StoredRow> get(BytesView row_key, Timestamp as_of) = 0;
  // A null value erases the row. The default timestamp is the current record's. Returns false if
  // the write is too old to keep.
  virtual bool put(BytesView row_key, const void* value, std::optional<Timestamp> timestamp) = 0;
  // The next few rows, or none at the end.
  virtual std::vector<StoredRow> scan(const RowQuery& query, ScanCursor& cursor) = 0;
  virtual Duration window_size() const = 0;
};

class TimerAccess {
 public:
  virtual ~TimerAccess() = default;
  // A null time cancels the timer.
  virtual void set(const void* key, std::optional<Timestamp> due) = 0;
  virtual std::optional<Timestamp> due(const void* key) = 0;
  virtual std::int64_t size() = 0;
};

// One task's copy of a processor's node.
class ProcessorHost {
 public:
  virtual ~ProcessorHost() = default;

  virtual void send(const void* key, const void* value, const Forwarded& how) = 0;
  // The key of the current record or timer.
  virtual const void* current_key() const = 0;

  virtual StoreAccess& store(const StoreDefinition& definition) = 0;
  virtual TimerAccess& timers(const StoreDefinition& definition, TimeDomain domain,
                              std::function<void(const void* key, Timestamp due)> callback) = 0;
  // Returns the number to cancel it by.
  virtual std::size_t schedule(Duration interval, TimeDomain domain,
                               std::function<void(Timestamp now)> callback) = 0;
  virtual void cancel(std::size_t schedule) = 0;

  virtual MetricCell& metric(Metric::Kind kind, const std::string& name,
                             const std::string& help) = 0;

  virtual Timestamp stream_time() const = 0;
  virtual Timestamp wall_clock() = 0;
  virtual void request_commit() = 0;
  virtual std::string task_id() const = 0;
  virtual std::string_view application_id() const = 0;
};

// A user's processor with its context.
class HostedProcessor {
 public:
  virtual ~HostedProcessor() = default;
  virtual void init() = 0;
  virtual void process(const AnyRecord& record) = 0;
};

struct Processing {
  std::function<std::unique_ptr<HostedProcessor>(ProcessorHost&)> make;
  std::vector<StoreDefinition> stores;
  std::string name;
  const std::type_info* key_type = nullptr;
};

Flow add_processor(const Flow& from, const Processing& processing, bool changes_key);
// The processor's one store is the global one.
void add_global_store(const std::shared_ptr<GraphBuilder>& builder, const Reading& reading,
                      const Processing& processing);

}  // namespace detail
}  // namespace weir
