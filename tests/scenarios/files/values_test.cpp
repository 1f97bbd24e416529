#include <nlohmann/json.hpp>

#include "document/json_text.hpp"
#include "document/json_value.hpp"
#include "document/times.hpp"
#include "records/encoding.hpp"
#include "records/record_json.hpp"
#include "scenarios/files/support.hpp"

namespace weir {
namespace {

TEST(Times, AreReadInEverySpelling) {
  const std::vector<std::pair<const char*, Timestamp>> cases = {
      {"500ms", 500},
      {"30s", 30'000},
      {"5m", 300'000},
      {"1.5h", 5'400'000},
      {"2d", 172'800'000},
      {"9223372036854775807ms", INT64_MAX},
      {"9223372036854775.807s", INT64_MAX},
      {"1970-01-01T00:00:00Z", 0},
      {"2001-01-01T05:30:00Z", 978'327'000'000},
      {"2001-01-01T05:30Z", 978'327'000'000},
      {"20010101T053000Z", 978'327'000'000},
      {"2001/01/01 05:30:00 UTC", 978'327'000'000},
      {"2001-01-01 07:30:00.000000 +0200", 978'327'000'000},
      {"Mon, 01 Jan 2001 05:30:00 GMT", 978'327'000'000},
      {"2001-01-01T05:30:00.123956+00:00", 978'327'000'123},
      {"Mon Jan  1 05:30:00 UTC 2001", 978'327'000'000},
      {"2001-01-01T06:30:00+01:00[Europe/Paris]", 978'327'000'000},
      {"2001-01-01 06:30:00 +0100 CET", 978'327'000'000},
      {"01/Jan/2001:05:30:00 +0000", 978'327'000'000},
      {"1 Jan 2001 00:30 -0500", 978'327'000'000},
      {"2001-01-01T11:00:00+05:30", 978'327'000'000},
      {"2000-12-31T21:30:00.25-0800", 978'327'000'250},
      {"2000-02-29T01:00:00.001000+01", 951'782'400'001},
      {"2001-01-01t05:30:00,5z", 978'327'000'500},
      {"01-Jan-2001 06:30:00 GMT+01:00", 978'327'000'000},
      {"0.0000003125d", 27},
  };
  for (const auto& [text, time] : cases) EXPECT_EQ(document::parse_time(text), time) << text;
}

TEST(Times, AreRefusedWithTheReason) {
  const std::vector<std::pair<const char*, const char*>> cases = {
      {"", "write milliseconds"},
      {"100", "write milliseconds"},
      {"2001-01-01", "ISO 8601 like"},
      {"2001-01-01T00:00:00Z!", "ISO 8601 like"},
      {"-5s", "negative"},
      {"0.5ms", "fraction of a millisecond"},
      {"9223372036854775808ms", "largest int64"},
      {"9223372036854775.808s", "largest int64"},
      {"106751991168d", "largest int64"},
      {"2001-01-01T05:30:00", "no zone"},
      {"2001-01-01 05:30:00 CST", "zone is not clear"},
      {"01/02/2001 05:30:00Z", "either way round"},
      {"Tue, 01 Jan 2001 05:30:00 GMT", "another day of the week"},
      {"2001-02-29T00:00:00Z", "no such date"},
      {"2001-01-01T24:00:00Z", "no such time"},
      {"2001-01-01T00:00:00+01:60", "no such offset"},
      {"Mon Jan  1 05:30:00 CET 2001", "zone is not clear"},
      {"Mon Jan  1 05:30:00 2001", "no zone"},
      {"1970-01-01T00:00:00+00:01", "before 1970"},
      {"infinite-future", "write milliseconds"},
      {"inf", "write milliseconds"},
      {"1h30m", "write milliseconds"},
      {"5us", "write milliseconds"},
      {" 5s", "write milliseconds"},
      {" 2001-01-01T00:00:00Z", "write milliseconds"},
      {"2001-01-01T00:00:00Z ", "write milliseconds"},
      {"99999999999999999999-01-01T00:00:00Z", "write milliseconds"},
      {"2016-12-31T23:59:60Z", "no such time"},
      {"20010101T123Z", "no such time"},
  };
  for (const auto& refused : cases) {
    EXPECT_THAT(refusal_of([&] { document::parse_time(refused.first); }),
                testing::HasSubstr(refused.second))
        << refused.first;
  }
}

struct Encoded {
  Encoding encoding;
  const char* json;
  const char* hex;
};

TEST(Encodings, GiveTheBytesOfJavasSerdes) {
  const std::vector<Encoded> cases = {
      {Encoding::string, R"("é€😀")", "c3a9e282acf09f9880"},
      {Encoding::json, R"({"a":[1]})", "7b2261223a5b315d7d"},
      {Encoding::int32, "-2", "fffffffe"},
      {Encoding::int32, "2147483647", "7fffffff"},
      {Encoding::int64, "9007199254740993", "0020000000000001"},
      {Encoding::int64, "-9223372036854775808", "8000000000000000"},
      {Encoding::float64, "1.5", "3ff8000000000000"},
      {Encoding::float64, "-0.0", "8000000000000000"},
      {Encoding::base64, R"("AP8=")", "00ff"},
  };
  for (const Encoded& each : cases) {
    Bytes bytes;
    records::encode_json(document::parse_file_json(each.json), each.encoding, bytes);
    EXPECT_EQ(bytes, hex(each.hex)) << each.json;
    EXPECT_EQ(document::compact_text(records::decode_json(hex(each.hex), each.encoding)),
              each.json);
  }
}

TEST(Encodings, ReadOnlyTheWholeNumbersOfJson) {
  for (const char* text : {"0", "70", "-7", "18446744073709551615", "-9223372036854775808"})
    EXPECT_EQ(document::compact_text(records::decode_json(text, Encoding::json)), text);
  for (const char* text : {"", "00", "07", "+7", "7x", "18446744073709551616"})
    EXPECT_THROW(records::decode_json(text, Encoding::json), SerdeError) << text;
}

TEST(Encodings, RefuseWhatTheyCannotHold) {
  const std::vector<Encoded> cases = {
      {Encoding::int32, "2147483648"},  {Encoding::int64, "9223372036854775808"},
      {Encoding::int64, "-9.3e18"},     {Encoding::float64, "9007199254740993"},
      {Encoding::int64, "1.5"},         {Encoding::float64, R"("1")"},
      {Encoding::base64, R"("a b")"},   {Encoding::base64, R"("YQ..")"},
      {Encoding::base64, R"("YQ===")"},
  };
  for (const Encoded& each : cases) {
    Bytes bytes;
    EXPECT_THROW(records::encode_json(document::parse_file_json(each.json), each.encoding, bytes),
                 SerdeError)
        << each.json;
  }
}

TEST(ShownRecords, FallBackToBase64) {
  const std::vector<Encoded> cases = {
      {Encoding::string, R"({"base64": "/w=="})", "ff"},
      {Encoding::string, R"({"base64": "wIA="})", "c080"},
      {Encoding::string, R"({"base64": "7aCA"})", "eda080"},
      {Encoding::json, R"({"base64": "ew=="})", "7b"},
      {Encoding::int64, R"({"base64": "AAAAAQ=="})", "00000001"},
      {Encoding::float64, R"({"base64": "f/gAAAAAAAA="})", "7ff8000000000000"},
  };
  for (const Encoded& each : cases)
    EXPECT_EQ(records::show_bytes(hex(each.hex), {each.encoding}), each.json);
  EXPECT_EQ(records::show_bytes("a", {Encoding::string, {Duration(10)}}), R"({"base64": "YQ=="})");
}

TEST(ShownRecords, HaveTheirWindowsAndHeaders) {
  const Format once{Encoding::string, {Duration(10)}};
  const Format twice{Encoding::string, {Duration(10), Duration(100)}};
  const Bytes key = "a" + hex("0000000000000014");
  const Bytes outer_key = key + hex("0000000000000000");
  const Headers headers = {{"h", "v"}, {"n", std::nullopt}};

  EXPECT_EQ(records::show_bytes(key, once), R"("a"@[20, 30))");
  EXPECT_EQ(records::table_key(outer_key, twice), "a@[20, 30)@[0, 100)");
  EXPECT_EQ(
      records::record_text(records::record_to_json({key, std::nullopt, 7, headers}, {once, {}})),
      R"({"key": "a", "window": [20, 30], "value": null, "ts": 7, "headers": [["h", "v"], ["n", null]]})");
  EXPECT_EQ(
      records::record_text(records::record_to_json({outer_key, "1", 7}, {twice, {Encoding::json}})),
      R"({"key": {"key": "a", "window": [20, 30]}, "window": [0, 100], "value": 1, "ts": 7})");
}

TEST(JsonText, AnEditLeavesTheDigitsOfOtherNumbers) {
  nlohmann::json record =
      document::parse_keeping_digits(R"({"id": [123456789012345678901, 2], "name": "a"})");
  record["name"] = "b";
  EXPECT_EQ(document::text_keeping_digits(record),
            R"({"id":[123456789012345678901,2],"name":"b"})");
}

}  // namespace
}  // namespace weir
