#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <unordered_map>

namespace weir::bench {

// A count and a hash of results, whatever their order.
class Digest {
 public:
  // Which updates a record cache lets through depends on timing; only each key's last does not.
  enum class Of : bool { all_records, last_values };

  explicit Digest(Of what) : what_(what) {}

  void add(std::string_view key, std::string_view value) {
    const std::hash<std::string_view> hash;
    const std::uint64_t key_hash = hash(key);
    // A product, so that two keys cannot swap their values unnoticed.
    const std::uint64_t record_hash = (key_hash | 1) * (hash(value) | 1);
    sum_ += record_hash;
    if (what_ == Of::last_values) {
      const auto [last, is_new] = last_.try_emplace(key_hash, 0);
      sum_ -= last->second;
      last->second = record_hash;
      if (!is_new) return;
    }
    ++count_;
  }

  // A record with a null value.
  void add_tombstone(std::string_view key) {
    if (what_ == Of::all_records) return add(key, {});
    const auto last = last_.extract(std::hash<std::string_view>()(key));
    if (!last) return;
    sum_ -= last.mapped();
    --count_;
  }

  std::int64_t count() const { return count_; }
  std::string text() const { return std::to_string(count_) + ":" + std::to_string(sum_); }

 private:
  Of what_;
  std::int64_t count_ = 0;
  std::uint64_t sum_ = 0;
  std::unordered_map<std::uint64_t, std::uint64_t> last_;
};

}  // namespace weir::bench
