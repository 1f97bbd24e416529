#include "bench/tool/digest.hpp"

#include <gtest/gtest.h>

#include <initializer_list>
#include <utility>

namespace weir::bench {
namespace {

using Records = std::initializer_list<std::pair<std::string_view, std::string_view>>;

std::string digest(Digest::Of what, Records records) {
  Digest result(what);
  for (const auto& [key, value] : records) result.add(key, value);
  return result.text();
}

std::string all(Records records) { return digest(Digest::Of::all_records, records); }
std::string last(Records records) { return digest(Digest::Of::last_values, records); }

TEST(Digest, OfAllRecordsIgnoresOnlyTheirOrder) {
  const std::string right = all({{"a", "1"}, {"b", "2"}});
  EXPECT_EQ(all({{"b", "2"}, {"a", "1"}}), right);
  EXPECT_NE(all({{"a", "1"}}), right);
  EXPECT_NE(all({{"a", "1"}, {"a", "1"}, {"b", "2"}}), right);
  EXPECT_NE(all({{"a", "2"}, {"b", "1"}}), right);
}

TEST(Digest, OfLastValuesIgnoresEarlierUpdates) {
  const std::string right = last({{"a", "2"}, {"b", "1"}});
  EXPECT_EQ(last({{"a", "1"}, {"b", "1"}, {"a", "2"}}), right);
  EXPECT_NE(last({{"a", "2"}, {"b", "1"}, {"a", "1"}}), right);
}

TEST(Digest, ATombstoneDeletesALastValueButCountsAsARecord) {
  for (const Digest::Of what : {Digest::Of::all_records, Digest::Of::last_values}) {
    Digest result(what);
    result.add("a", "1");
    result.add("b", "2");
    result.add_tombstone("a");
    result.add_tombstone("never-there");
    EXPECT_EQ(result.count(), what == Digest::Of::all_records ? 4 : 1);
    EXPECT_EQ(result.text() == last({{"b", "2"}}), what == Digest::Of::last_values);
  }
}

}  // namespace
}  // namespace weir::bench
