#include "expect/expectation.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>
#include <numeric>
#include <ranges>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "document/json_value.hpp"
#include "expect/matching.hpp"
#include "records/record_json.hpp"

namespace weir::expect {
namespace {

using nlohmann::json;
using Explanation = std::optional<std::string>;

// In the order of a FieldIds.
constexpr std::array<const char*, std::tuple_size_v<FieldIds>> field_names = {
    "key", "window", "value", "ts", "partition", "headers"};

// One indented line for each of the first few of `count` items.
template <class Line>
std::string first_few(std::size_t count, const Line& line) {
  constexpr std::size_t at_most = 5;
  std::string text;
  for (std::size_t i = 0; i < std::min(count, at_most); ++i) text += "\n  " + line(i);
  if (count > at_most) text += fmt::format("\n  ... and {} more", count - at_most);
  return text;
}

std::vector<std::size_t> indexes_between(std::size_t first, std::size_t end) {
  std::vector<std::size_t> indexes(end - first);
  std::iota(indexes.begin(), indexes.end(), first);
  return indexes;
}

// A list of expected records against the records that were seen.
class Comparison {
 public:
  // `list_name` is what the file calls the list.
  Comparison(std::string_view list_name, const json& expected,
             std::span<const cluster::SeenRecord> seen, const records::RecordFormat& format)
      : list_name_(list_name), expected_(expected), seen_(seen), format_(format) {
    for (const json& record : expected) expected_rows_.push_back(row_of(record));
    for (const cluster::SeenRecord& record : seen) {
      json fields = records::record_to_json(record.record, format);
      fields["partition"] = record.partition;
      fields.emplace("window", nullptr);
      fields.emplace("headers", json::array());
      actual_rows_.push_back(row_of(fields));
    }
  }

  Explanation in_exact_order() const {
    const std::size_t same = common_prefix();
    if (same == expected_.size() || same == seen_.size()) {
      return explain({.expected = indexes_between(same, expected_.size()),
                      .actual = indexes_between(same, seen_.size())});
    }
    std::string text =
        fmt::format("{}[{}] differs in its {}", list_name_, same, first_differing_field(same));
    if (expected_.size() != seen_.size()) {
      text += "; " + counts();
    } else if (!in_any_order()) {
      text += "; the records are right, but in another order";
    }
    return text + side_by_side(same, same);
  }

  Explanation in_any_order() const {
    return explain(pair_in_any_order(expected_rows_, actual_rows_));
  }

  Explanation in_key_order() const {
    if (Explanation difference = in_any_order()) return difference;
    if (common_prefix() == seen_.size()) return std::nullopt;
    const std::optional<OrderViolation> violation = pair_in_key_order(expected_rows_, actual_rows_);
    if (!violation) return std::nullopt;
    if (violation->undecided) {
      return "the records are right, but too many leave out their key or window for their order to "
             "be checked: give those fields";
    }
    return fmt::format("{}[{}] is out of order for its key{}", list_name_, violation->expected,
                       side_by_side(violation->expected, violation->actual));
  }

 private:
  FieldIds row_of(const json& record) {
    FieldIds row{};
    for (std::size_t i = 0; i < row.size(); ++i) {
      const auto field = record.find(field_names.at(i));
      if (field == record.end()) continue;
      const auto next_number = static_cast<std::uint32_t>(any_field + 1 + numbers_.size());
      row.at(i) = numbers_.try_emplace(document::canonical_text(*field), next_number).first->second;
    }
    return row;
  }

  std::size_t common_prefix() const {
    const auto difference = std::ranges::mismatch(expected_rows_, actual_rows_, fits);
    return static_cast<std::size_t>(difference.in1 - expected_rows_.begin());
  }

  const char* first_differing_field(std::size_t index) const {
    const FieldIds& wanted = expected_rows_[index];
    std::size_t i = 0;
    while (wanted.at(i) == any_field || wanted.at(i) == actual_rows_[index].at(i)) ++i;
    return field_names.at(i);
  }

  std::string counts() const {
    return fmt::format("expected {} {}, found {}", expected_.size(),
                       expected_.size() == 1 ? "record" : "records", seen_.size());
  }

  std::string show_expected(std::size_t index) const {
    return document::shortened(records::record_text(expected_[index]));
  }

  std::string show_actual(std::size_t index) const {
    json record = records::record_to_json(seen_[index].record, format_);
    record["partition"] = seen_[index].partition;
    return document::shortened(records::record_text(record));
  }

  std::string side_by_side(std::size_t expected, std::optional<std::size_t> actual) const {
    std::string text = "\n  expected: " + show_expected(expected);
    if (actual) text += "\n  actual:   " + show_actual(*actual);
    return text;
  }

  Explanation explain(const Unpaired& left) const {
    if (left.expected.empty() && left.actual.empty()) return std::nullopt;
    const auto missing = [&](std::size_t i) {
      return "missing:    " + show_expected(left.expected[i]);
    };
    const auto unexpected = [&](std::size_t i) {
      return "unexpected: " + show_actual(left.actual[i]);
    };
    const std::string summary =
        expected_.size() == seen_.size()
            ? fmt::format("{} of {} {} did not match", left.actual.size(), seen_.size(), list_name_)
            : counts();
    return summary + first_few(left.expected.size(), missing) +
           first_few(left.actual.size(), unexpected);
  }

  std::string_view list_name_;
  const json& expected_;
  std::span<const cluster::SeenRecord> seen_;
  const records::RecordFormat& format_;
  // The number of each field's canonical text. Never iterated.
  std::unordered_map<std::string, std::uint32_t> numbers_;
  std::vector<FieldIds> expected_rows_;
  std::vector<FieldIds> actual_rows_;
};

std::string show_row(const json& value) {
  return value.is_null() ? "no row" : document::shortened(document::spaced_text(value));
}

}  // namespace

Explanation check_records(const step::ExpectRecords& expect,
                          std::span<const cluster::SeenRecord> seen,
                          const records::RecordFormat& format) {
  const Comparison comparison("records", *expect.records, seen, format);
  switch (expect.order) {
    case step::Order::per_key:
      return comparison.in_key_order();
    case step::Order::any:
      return comparison.in_any_order();
    case step::Order::exact:
      break;
  }
  return comparison.in_exact_order();
}

Explanation check_table(const step::ExpectTable& expect, std::span<const cluster::SeenRecord> seen,
                        const records::RecordFormat& format) {
  // Null on either side is a row that is absent.
  struct Row {
    const json* expected = nullptr;
    std::optional<BytesView> actual;
  };
  std::map<std::string, Row> rows;
  for (const auto& [key, value] : expect.table->get_ref<const json::object_t&>())
    rows.try_emplace(rows.end(), key, Row{&value});
  // Only a key's last update counts, so the others need no decoding.
  std::unordered_set<std::optional<BytesView>> later_keys;
  std::vector<const RecordView*> last_first;
  for (const cluster::SeenRecord& update : std::views::reverse(seen)) {
    if (later_keys.insert(update.record.key).second) last_first.push_back(&update.record);
  }
  for (const RecordView* update : std::views::reverse(last_first))
    rows[records::table_key(update->key, format.key)].actual = update->value;

  std::vector<std::string> differences;
  const json absent;
  for (const auto& [key, row] : rows) {
    const json& expected = row.expected != nullptr ? *row.expected : absent;
    const json actual = records::value_to_json(row.actual, format.value);
    if (document::canonical_text(expected) == document::canonical_text(actual)) continue;
    differences.push_back(fmt::format("{}: expected {}, found {}",
                                      document::shortened(document::compact_text(key)),
                                      show_row(expected), show_row(actual)));
  }
  if (differences.empty()) return std::nullopt;
  return fmt::format("the table differs in {} {}{}", differences.size(),
                     differences.size() == 1 ? "key" : "keys",
                     first_few(differences.size(), [&](std::size_t i) { return differences[i]; }));
}

Explanation check_entries(const step::ExpectStore& expect,
                          std::span<const cluster::SeenRecord> seen,
                          const records::RecordFormat& format) {
  return Comparison("entries", *expect.entries, seen, format).in_any_order();
}

Explanation check_dropped(const step::ExpectDropped& expect, std::int64_t dropped) {
  if (dropped == expect.count) return std::nullopt;
  return fmt::format("expected {}, but there are {}", expect.count, dropped);
}

}  // namespace weir::expect
