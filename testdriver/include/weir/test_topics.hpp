// A test's typed view of a driver's topics and stores. Each keeps its driver's run alive.
#pragma once

#include <chrono>
#include <concepts>
#include <map>
#include <memory>
#include <optional>
#include <span>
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

// A key and a value as their serdes write them, which may add to the record's headers.
struct Encoded {
  Encoded(const Codecs& codecs, const void* from_key, const void* from_value, Headers& headers) {
    Headers added;
    if (from_key != nullptr)
      codecs.key->encode(from_key, key.emplace(), {codecs.topic, true, headers, &added});
    if (from_value != nullptr)
      codecs.value->encode(from_value, value.emplace(), {codecs.topic, false, headers, &added});
    if (!added.empty()) headers.insert(headers.end(), added.begin(), added.end());
  }

  std::optional<Bytes> key;
  std::optional<Bytes> value;
};

template <class K, class V>
InputRecord encoded(const NewRecord<K, V>& record, const Codecs& codecs) {
  Headers headers = record.headers;
  Encoded bytes(codecs, detail::erase(record.key.held), detail::erase(record.value.held), headers);
  return {codecs.topic,     std::move(bytes.key), std::move(bytes.value), millis(record.timestamp),
          record.partition, std::move(headers)};
}

template <class K, class V>
std::vector<InputRecord> encoded(const std::vector<NewRecord<K, V>>& records,
                                 const Codecs& codecs) {
  std::vector<InputRecord> raw;
  raw.reserve(records.size());
  for (const NewRecord<K, V>& record : records) raw.push_back(encoded(record, codecs));
  return raw;
}

template <class K, class V>
void decode(const RawRecord& raw, const Serde<K>& keys, const Serde<V>& values,
            const std::string& topic, TestRecord<K, V>& record) {
  if (raw.key) record.key.emplace(keys.deserialize(*raw.key, {topic, true, raw.headers}));
  if (raw.value) record.value.emplace(values.deserialize(*raw.value, {topic, false, raw.headers}));
  record.timestamp = raw.timestamp;
  if (!raw.headers.empty()) record.headers.assign(raw.headers.begin(), raw.headers.end());
  record.partition = raw.partition;
}

// Appends what it takes to `records`.
template <class K, class V>
TakeRecords decode_into(std::vector<TestRecord<K, V>>& records, const Codecs& codecs) {
  return [&records, &codecs](std::span<const RawRecord> raw, std::size_t most) {
    const Serde<K> keys = serde_of<K>(codecs.key);
    const Serde<V> values = serde_of<V>(codecs.value);
    records.reserve(most);
    for (const RawRecord& each : raw)
      detail::decode(each, keys, values, codecs.topic, records.emplace_back());
  };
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
  void pipe(const Given<K>& key, const Given<V>& value, std::optional<TestTime> timestamp = {},
            Headers headers = {}) const {
    const detail::Encoded bytes(codecs_, detail::erase(key.held), detail::erase(value.held),
                                headers);
    detail::produce(
        *driver_, codecs_.topic,
        detail::RawInput{bytes.key, bytes.value, detail::millis(timestamp), {}, headers});
  }

  // They are all in the log before any is read, as in a backlog.
  void pipe_all(const std::vector<NewRecord<K, V>>& records) const {
    detail::produce(*driver_, codecs_.topic, detail::encoded(records, codecs_));
  }
  // In a transaction that is then aborted, so the topology must never see them.
  void pipe_aborted(const std::vector<NewRecord<K, V>>& records) const {
    detail::produce(*driver_, codecs_.topic, detail::encoded(records, codecs_), true);
  }

  // For what no serde would write.
  void pipe_bytes(const std::optional<Bytes>& key, const std::optional<Bytes>& value,
                  std::optional<TestTime> timestamp = {}) const {
    detail::produce(*driver_, codecs_.topic,
                    detail::RawInput{key, value, detail::millis(timestamp), {}, {}});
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
    std::vector<TestRecord<K, V>> records;
    detail::read_new(*driver_, codecs_.topic, detail::decode_into(records, codecs_));
    return records;
  }
  // The whole topic as each key's last value, without deleted and null keys.
  std::map<K, V> table() const {
    std::vector<TestRecord<K, V>> records;
    detail::read_all(*driver_, codecs_.topic, detail::decode_into(records, codecs_));
    return detail::last_values(std::move(records));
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
    std::vector<TestRecord<K, V>> records;
    detail::entries_of(*driver_, name_, detail::decode_into(records, codecs_));
    return records;
  }
  std::map<K, V> table() const { return detail::last_values(entries()); }

  std::optional<V> get(const K& key) const {
    const Serde<K> keys = detail::serde_of<K>(codecs_.key);
    const Bytes wanted = keys.serialize(key, {codecs_.topic, true});
    std::optional<Bytes> value;
    detail::entries_of(*driver_, name_, [&](std::span<const detail::RawRecord> entries, auto) {
      for (const detail::RawRecord& entry : entries) {
        if (!value && entry.key == wanted) value = entry.value;
      }
    });
    if (!value) return std::nullopt;
    // A window's bytes may leave its end out.
    if constexpr (requires { key.window == Window(); }) {
      if (keys.deserialize(wanted, {codecs_.topic, true}).window != key.window) return std::nullopt;
    }
    return std::optional<V>(
        std::in_place, detail::serde_of<V>(codecs_.value).deserialize(*value, {codecs_.topic}));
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
