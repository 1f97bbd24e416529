#include "operators/dead_letter.hpp"

#include <gmock/gmock.h>

namespace weir::dead_letter_test {
namespace {

using testing::Contains;

constexpr std::size_t limit = 2'000;

Record letter_for(const std::optional<Record>& input, const std::string& message = "it is wrong") {
  const RecordView view = input ? input->view() : RecordView();
  Record letter =
      operators::dead_letter(input ? &view : nullptr, {.topic = "in", .partition = 0, .offset = 7},
                             "node", {"Error", message}, limit);
  EXPECT_LE(batch_size(letter.view()), limit);
  return letter;
}

std::string told(const Record& letter, const std::string& name) {
  const auto header = std::ranges::find(letter.headers, "__streams.errors." + name, &Header::name);
  return header == letter.headers.end() ? "nothing" : header->value.value_or("null");
}

TEST(DeadLetter, IsWholeOrSaysThatItIsNotAtEverySize) {
  int whole = 0;
  for (std::size_t size = 1'400; size < 2'100; ++size) {
    const Bytes value(size, 'v');
    const Record letter = letter_for(Record{.key = "k", .value = value});
    EXPECT_EQ(told(letter, "truncated"), letter.value == value ? "nothing" : "value");
    whole += letter.value ? 1 : 0;
  }
  EXPECT_GT(whole, 200);
}

TEST(DeadLetter, WithoutItsValueKeepsTheKeyTheHeadersAndTheValuesStart) {
  const Bytes value = "start" + Bytes(5'000, 'v');
  const Record letter = letter_for(Record{.key = "k", .value = value, .headers = {{"trace", "1"}}});
  EXPECT_EQ(letter.key, "k");
  EXPECT_EQ(letter.value, std::nullopt);
  EXPECT_THAT(letter.headers, Contains(Header{"trace", "1"}));
  EXPECT_TRUE(value.starts_with(told(letter, "value_start")));
  EXPECT_GT(told(letter, "value_start").size(), 1'400U);
}

TEST(DeadLetter, ALargeKeyOrHeaderDoesNotCostTheValue) {
  const Bytes large(5'000, 'x');
  const Record letter =
      letter_for(Record{.key = large, .value = "v", .headers = {{"blob", large}, {"trace", "1"}}});
  EXPECT_EQ(told(letter, "truncated"), "key,headers");
  EXPECT_EQ(letter.value, "v");
  EXPECT_THAT(letter.headers, Contains(Header{"trace", "1"}));
}

TEST(DeadLetter, SaysThatItsMessageIsCutOrItsInputIsGone) {
  EXPECT_EQ(told(letter_for(Record{.value = "v"}, std::string(5'000, 'm')), "truncated"),
            "message");
  EXPECT_EQ(told(letter_for(std::nullopt), "truncated"), "key,headers,value");
}

}  // namespace
}  // namespace weir::dead_letter_test
