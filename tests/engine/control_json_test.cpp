#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "shared/control_messages.hpp"
#include "shared/json_cursor.hpp"
#include "weir/errors.hpp"

namespace weir {
namespace {

bool cursor_accepts(std::string_view text) try {
  shared::JsonCursor cursor(text);
  cursor.skip_value();
  cursor.expect_end();
  return true;
} catch (const SerdeError&) {
  return false;
}

TEST(JsonCursor, AcceptsWhatTheLibraryDoesAfterAnyOneEdit) {
  const std::string sample =
      "{\"a\": [10, -0.5, 2E+1, true, false, null, {}, []],\n\"b\\\"\":\"\\u00e9\\\\\xc3\xa9\"}";
  ASSERT_TRUE(cursor_accepts(sample));
  for (std::size_t at = 0; at <= sample.size(); ++at) {
    std::vector<std::string> edited{sample.substr(0, at), std::string(sample).erase(at, 1)};
    // The library takes a zero byte for the end.
    for (int byte = 1; byte < 256; ++byte) {
      edited.push_back(std::string(sample).insert(at, 1, static_cast<char>(byte)));
      edited.push_back(std::string(sample).replace(at, 1, 1, static_cast<char>(byte)));
    }
    for (const std::string& text : edited)
      ASSERT_EQ(cursor_accepts(text), nlohmann::json::accept(text)) << text;
  }
}

TEST(JsonCursor, RefusesNestingThatWouldExhaustTheStack) {
  EXPECT_FALSE(cursor_accepts(std::string(1'000'000, '[')));
}

TEST(ControlMessages, UnknownFieldsAreSkippedAndTheLastOfTwoCounts) {
  EXPECT_EQ(shared::decode_advance(R"({"later": [{"time": 1.5}, null], "t\u0069me": 9, "format": 1,
      "inputs": {"t": {"ends": [1], "cluster_id": "x", "ends": [5, 0], "later": "}"}}})"),
            (shared::Advance{9, {{"t", {"x", {5, 0}}}}}));
}

TEST(ControlMessages, AFieldThatIsMissingOrOfAnotherTypeIsRefused) {
  for (const char* foreign : {
           R"({"time":9,"inputs":{}})",
           R"({"format":1,"inputs":{}})",
           R"({"format":1,"time":9,"inputs":{"t":{"ends":[]}}})",
           R"({"format":1,"time":"9","inputs":{}})",
           R"({"format":1,"time":9223372036854775808,"inputs":{}})",
           R"({"format":1,"time":9,"inputs":[]})",
           R"({"format":1,"time":9,"inputs":{},"idle":1})",
           R"({"format":1,"time":9,"inputs":{}}x)",
           R"({"format":2,"time":9)",
       }) {
    EXPECT_THROW(shared::decode_advance(foreign), SerdeError) << foreign;
  }
}

TEST(ControlMessages, ANewerFormatStopsTheReaderWhereverItIsNamed) {
  EXPECT_THAT([] { shared::decode_report(R"({"workers": 7, "format": 2})"); },
              testing::ThrowsMessage<Error>(testing::HasSubstr("a report has format 2")));
}

TEST(ControlMessages, ATaskHasOneSpelling) {
  EXPECT_EQ(shared::parse_task_id("0_10"), (TaskId{0, 10}));
  for (const char* text : {"", "1", "_1", "1_", "01_1", "1_00", "-0_1", "1_-1", "+1_1", "1_1_1"})
    EXPECT_EQ(shared::parse_task_id(text), std::nullopt) << text;
}

TEST(ControlMessages, ACachedOneOutlastsTheCache) {
  const shared::Plan first{.version = 1, .refused = {{"a", std::string(3000, 'b')}}};
  const auto kept = shared::cached_plan(encode(first));
  EXPECT_EQ(shared::cached_plan(encode(first)), kept);
  shared::Plan later = first;
  while (++later.version < 100) EXPECT_EQ(*shared::cached_plan(encode(later)), later);
  EXPECT_NE(shared::cached_plan(encode(first)), kept);
  EXPECT_EQ(*kept, first);
}

}  // namespace
}  // namespace weir
