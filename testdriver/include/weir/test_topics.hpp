// A test's typed view of a driver's topics and stores. Each keeps its driver's cluster alive.
#pragma once

#include <chrono>
#include <concepts>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "weir/detail/driver.hpp"
#include "weir/serde.hpp"
#include "weir/windows.hpp"

namespace weir {

// A timestamp, which can also be written as a time since the epoch, such as 90s.
struct TestTime {
  template <std::integral Number>
  TestTime(Number since_epoch) : millis(static_cast<Timestamp>(since_epoch)) {}
  template <class Rep, class Period>
    requires std::convertible_to<std::chrono::duration<Rep, Period>, Duration>
  TestTime(std::chrono::duration<Rep, Period> since_epoch)
      : millis(Duration(since_epoch).count()) {}

  Timestamp millis;
};

// A record that was read.
template <class K, class V>
struct TestRecord {
  std::optional<K> key;
  std::optional<V> value;
  Timestamp timestamp = 0;
  Headers headers;
  std::int32_t partition = 0;

  bool operator==(const TestRecord&) const = default;
};

// A key or value to write: std::nullopt, or anything that makes a T.
template <class T>
struct Given {
  Given(std::nullopt_t /*null*/) {}
  Given(T value) : held(std::in_place, std::move(value)) {}
  template <class Like>
    requires std::convertible_to<const Like&, T> ||
             (std::same_as<T, std::string> && std::constructible_from<T, const Like&>)
  Given(const Like& value) : held(std::in_place, value) {}
  Given(const std::optional<T>& value) : held(value) {}

  std::optional<T> held;
};

// A record to write.
template <class K, class V>
struct NewRecord {
  Given<K> key;
  Given<V> value;
  // By default the wall clock's, which starts at 0.
  std::optional<TestTime> timestamp;
  Headers headers;
  // By default the choice of Java's partitioner.
  std::optional<std::int32_t> partition;
};

// A serde that is left out is the topology's own for that topic or store.
template <class K, class V>
struct TestSerdes {
  Serde<K> key_serde;
  Serde<V> value_serde;
};

namespace detail {

template <class K, class V, class Source>
Codecs codecs_for(const Source& source, Place place, const std::string& name,
                  const TestSerdes<K, V>& with) {
  static_assert(std::is_same_v<K, Plain<K>> && std::is_same_v<V, Plain<V>>,
                "any record in a test can have nulls: name its types without std::optional");
  return codecs_for(source, place, name, {codec_of(with.key_serde), codec_of(with.value_serde)},
                    typeid(K), typeid(V));
}

inline std::optional<Timestamp> millis(const std::optional<TestTime>& time) {
  return time ? std::optional(time->millis) : std::nullopt;
}

template <class K, class V>
InputRecord encoded(const NewRecord<K, V>& record, const Codecs& codecs) {
  Headers added;
  const auto encode = [&](const CodecPtr& codec, const void* part, bool is_key) {
    std::optional<Bytes> bytes;
    if (part != nullptr)
      codec->encode(part, bytes.emplace(), {codecs.topic, is_key, record.headers, &added});
    return bytes;
  };
  InputRecord raw{codecs.topic,
                  encode(codecs.key, detail::erase(record.key.held), true),
                  encode(codecs.value, detail::erase(record.value.held), false),
                  millis(record.timestamp),
                  record.partition,
                  record.headers};
  raw.headers.insert(raw.headers.end(), added.begin(), added.end());
  return raw;
}

template <class K, class V>
std::vector<InputRecord> encoded(const std::vector<NewRecord<K, V>>& records,
                                 const Codecs& codecs) {
  std::vector<InputRecord> raw;
  raw.reserve(records.size());
  for (const NewRecord<K, V>& record : records) raw.push_back(encoded(record, codecs));
  return raw;
}

template <class T>
std::optional<T> decoded(const CodecPtr& codec, const std::optional<Bytes>& bytes,
                         const SerdeContext& context) {
  if (!bytes) return std::nullopt;
  return std::optional<T>(std::in_place, serde_of<T>(codec).deserialize(*bytes, context));
}

template <class K, class V>
std::vector<TestRecord<K, V>> decoded(const std::vector<RawRecord>& raw, const Codecs& codecs) {
  std::vector<TestRecord<K, V>> records;
  records.reserve(raw.size());
  for (const RawRecord& each : raw) {
    records.push_back({decoded<K>(codecs.key, each.key, {codecs.topic, true, each.headers}),
                       decoded<V>(codecs.value, each.value, {codecs.topic, false, each.headers}),
                       each.timestamp, each.headers, each.partition});
  }
  return records;
}

template <class K, class V>
std::map<K, V> last_values(std::vector<TestRecord<K, V>> records) {
  std::map<K, V> table;
  for (TestRecord<K, V>& record : records) {
    if (!record.key) continue;
    if (record.value) {
      table.insert_or_assign(std::move(*record.key), std::move(*record.value));
    } else {
      table.erase(*record.key);
    }
  }
  return table;
}

}  // namespace detail

// Each call returns once its records have been processed and committed.
template <class K, class V>
class TestInput {
 public:
  void pipe(Given<K> key, Given<V> value, std::optional<TestTime> timestamp = {},
            Headers headers = {}) const {
    pipe_all({{std::move(key), std::move(value), timestamp, std::move(headers)}});
  }

  // They are all in the log before any is read, as in a backlog.
  void pipe_all(const std::vector<NewRecord<K, V>>& records) const {
    detail::produce(*driver_, detail::encoded(records, codecs_));
  }
  // In a transaction that is then aborted, so the topology must never see them.
  void pipe_aborted(const std::vector<NewRecord<K, V>>& records) const {
    detail::produce(*driver_, detail::encoded(records, codecs_), true);
  }

  // For what no serde would write.
  void pipe_bytes(std::optional<Bytes> key, std::optional<Bytes> value,
                  std::optional<TestTime> timestamp = {}) const {
    detail::produce(
        *driver_,
        {{codecs_.topic, std::move(key), std::move(value), detail::millis(timestamp), {}, {}}});
  }

 private:
  friend struct detail::Access;
  TestInput(std::shared_ptr<detail::Driver> driver, detail::Codecs codecs)
      : driver_(std::move(driver)), codecs_(std::move(codecs)) {}

  std::shared_ptr<detail::Driver> driver_;
  detail::Codecs codecs_;
};

// Shows what a read_committed consumer gets, in the order written.
template <class K, class V>
class TestOutput {
 public:
  // The records since the last read() of this topic.
  std::vector<TestRecord<K, V>> read() const {
    return detail::decoded<K, V>(detail::read_new(*driver_, codecs_.topic), codecs_);
  }
  // The whole topic as each key's last value, without deleted and null keys.
  std::map<K, V> table() const {
    return detail::last_values(detail::decoded<K, V>(
        detail::read_all(detail::results_of(*driver_), codecs_.topic), codecs_));
  }

 private:
  friend struct detail::Access;
  TestOutput(std::shared_ptr<detail::Driver> driver, detail::Codecs codecs)
      : driver_(std::move(driver)), codecs_(std::move(codecs)) {}

  std::shared_ptr<detail::Driver> driver_;
  detail::Codecs codecs_;
};

// Shows a store's unexpired content over all partitions, as it is at each call. In a store of
// windows or sessions K is a Windowed; of a versioned store it shows the latest versions.
template <class K, class V>
class TestStore {
 public:
  // By partition, and within one in the order of the keys' bytes.
  std::vector<TestRecord<K, V>> entries() const {
    return detail::decoded<K, V>(detail::entries_of(detail::results_of(*driver_), name_), codecs_);
  }
  std::map<K, V> table() const { return detail::last_values(entries()); }

  std::optional<V> get(const K& key) const {
    const Bytes wanted =
        detail::Access::make<Serde<K>>(codecs_.key).serialize(key, {codecs_.topic, true});
    for (const detail::RawRecord& entry : detail::entries_of(detail::results_of(*driver_), name_)) {
      if (entry.key != wanted) continue;
      // A window's bytes may leave its end out.
      if constexpr (requires { key.window == Window(); }) {
        if (detail::serde_of<K>(codecs_.key).deserialize(wanted, {codecs_.topic, true}).window !=
            key.window)
          break;
      }
      return detail::decoded<V>(codecs_.value, entry.value, {codecs_.topic});
    }
    return std::nullopt;
  }

 private:
  friend struct detail::Access;
  TestStore(std::shared_ptr<detail::Driver> driver, std::string name, detail::Codecs codecs)
      : driver_(std::move(driver)), name_(std::move(name)), codecs_(std::move(codecs)) {}

  std::shared_ptr<detail::Driver> driver_;
  std::string name_;
  detail::Codecs codecs_;
};

}  // namespace weir
