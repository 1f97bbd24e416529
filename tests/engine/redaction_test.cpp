// No error says what a record holds.
#include <gmock/gmock.h>

#include <map>

#include "support/rig.hpp"
#include "weir/json.hpp"

namespace weir::redaction_test {
namespace {

using nlohmann::json;
using testing::AllOf;
using testing::HasSubstr;
using testing::Not;
using testing::ThrowsMessage;
using testing_support::Rig;

auto says(const std::string& words) { return AllOf(HasSubstr(words), Not(HasSubstr("4111"))); }

template <class T>
void expect_refused(const std::string& text, const std::string& words) {
  EXPECT_THAT([&] { json_serde<T>().deserialize(text); }, ThrowsMessage<SerdeError>(says(words)));
}

// A document in a string.
struct Envelope {
  int cents = 0;

  friend void from_json(const json& from, Envelope& to) {
    json::parse(from.get<std::string>()).at("cents").get_to(to.cents);
  }
  friend void to_json(json& to, const Envelope& from) { to = json{{"cents", from.cents}}.dump(); }
};

TEST(Redaction, ASyntaxErrorGivesItsByte) {
  expect_refused<json>(R"({"card": 4111 x})", "at byte 14");
}

TEST(Redaction, APathShowsFieldsButNotTheNamesInAMap) {
  using Cards = std::map<std::string, std::map<std::string, int>>;
  expect_refused<Cards>(R"({"cards": {"4111 1111": 19.99}})", "cards.*: the number is not whole");
  expect_refused<json>(R"({"ada4111@x.org": {"sum": 1e400}})", "*.sum: a number is too large");
}

TEST(Redaction, AFromJsonThatParsesQuotesNothing) {
  expect_refused<Envelope>(R"("\"4111 1111")", "missing closing quote");
  expect_refused<Envelope>(R"("4111e999")", "too large");
  expect_refused<Envelope>(R"("{\"card\": 4111}")", "key 'cents' not found");
  expect_refused<Envelope>("4111", "type must be string, but is number");
}

Topology parsing() {
  StreamsBuilder builder;
  builder.stream<std::string, std::string>("in")
      .map_values([](const std::string& key, const std::string& text) {
        try {
          return json::parse(text).at(key).dump();
        } catch (const json::exception& error) {
          throw std::runtime_error(std::string("no price: ") + error.what());
        }
      })
      .to("out");
  return builder.build();
}

TEST(Redaction, NorDoesAFunctionThatPassesTheLibrarysTextOn) {
  Rig unparsed(parsing, Config());
  unparsed.send("in", "k", R"("4111 1111)");
  EXPECT_THAT(unparsed.error(), AllOf(says("no price: "), HasSubstr("column 11")));
  Rig not_found(parsing, Config());
  not_found.send("in", "4111 1111", "{}");
  EXPECT_THAT(not_found.error(), says("key '*' not found"));
}

}  // namespace
}  // namespace weir::redaction_test
