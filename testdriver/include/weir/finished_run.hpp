#pragma once

#include <cstdint>
#include <exception>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "weir/test_topics.hpp"

namespace weir {

// A run that has come to rest, as an invariant sees it. Wrong names and types throw Error, as with
// a driver. Inside EXPECT_EQ, a call with two types needs parentheses around it.
class FinishedRun {
 public:
  // In the order produced, without what was aborted or cannot be decoded.
  template <class K, class V>
  std::vector<TestRecord<K, V>> input(const std::string& topic,
                                      const TestSerdes<K, V>& with = {}) const {
    const detail::Codecs serdes = detail::codecs_for(*results_, detail::Place::input, topic, with);
    std::vector<TestRecord<K, V>> records;
    detail::input_of(*results_, topic, [&](std::span<const detail::RawRecord> all, auto) {
      for (const detail::RawRecord& raw : all) {
        try {
          detail::decode(raw, detail::serde_of<K>(serdes.key), detail::serde_of<V>(serdes.value),
                         serdes.topic, records.emplace_back());
        } catch (const std::exception&) {
          records.pop_back();
        }
      }
    });
    return records;
  }

  // What a read_committed consumer gets, in the order written.
  template <class K, class V>
  std::vector<TestRecord<K, V>> output(const std::string& topic,
                                       const TestSerdes<K, V>& with = {}) const {
    const detail::Codecs serdes = detail::codecs_for(*results_, detail::Place::output, topic, with);
    std::vector<TestRecord<K, V>> records;
    detail::read_all(*results_, topic, detail::decode_into(records, serdes));
    return records;
  }
  // An output topic as each key's last value, without deleted and null keys.
  template <class K, class V>
  std::map<K, V> table(const std::string& topic, const TestSerdes<K, V>& with = {}) const {
    return detail::last_values(output(topic, with));
  }
  // Its unexpired content, over all partitions.
  template <class K, class V>
  std::map<K, V> store(const std::string& name, const TestSerdes<K, V>& with = {}) const {
    const detail::Codecs serdes = detail::codecs_for(*results_, detail::Place::store, name, with);
    std::vector<TestRecord<K, V>> records;
    detail::entries_of(*results_, name, detail::decode_into(records, serdes));
    return detail::last_values(std::move(records));
  }

  // In committed work, as Kafka Streams' dropped-records metric counts them.
  std::int64_t dropped() const { return detail::drops_of(*results_); }
  // How often that Effect has taken effect, for each id.
  std::map<std::string, std::int64_t> effects(const std::string& name) const {
    return detail::effects_of(*results_, name);
  }

  // With several applications, the calls above go by all of them. This gives only the one with that
  // application.id.
  FinishedRun application(const std::string& id) const {
    return FinishedRun(detail::results_of(*results_, id));
  }

 private:
  friend struct detail::Access;
  explicit FinishedRun(std::shared_ptr<const detail::Results> results)
      : results_(std::move(results)) {}

  std::shared_ptr<const detail::Results> results_;
};

}  // namespace weir
