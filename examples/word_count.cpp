#include "word_count.hpp"

#include <array>
#include <cctype>
#include <optional>
#include <string>
#include <utility>
#include <vector>
#include <weir/registry.hpp>
#include <weir/streams.hpp>

namespace examples {
namespace {

// A line may have no key, or even no value, and std::optional is how a stream says so.
using MaybeText = std::optional<std::string>;

std::vector<std::string> lower_case_words(const MaybeText& line) {
  std::vector<std::string> words;
  std::string word;
  for (const unsigned char c : line.value_or("")) {
    if (std::isalnum(c) != 0) {
      word += static_cast<char>(std::tolower(c));
    } else if (!word.empty()) {
      words.push_back(std::exchange(word, {}));
    }
  }
  if (!word.empty()) words.push_back(word);
  return words;
}

// A small vocabulary makes words repeat, which is what puts the counts to the test.
std::vector<weir::InputRecord> random_lines(weir::Random& random) {
  constexpr std::array vocabulary = {"To", "be,", "or", "NOT", "to", "be:", "that", "is", "it"};
  constexpr std::array speakers = {"hamlet", "ophelia", "horatio"};

  std::vector<weir::InputRecord> lines(5 + random.below(36));
  weir::Timestamp now = 0;
  for (weir::InputRecord& line : lines) {
    now += random.between(0, 1000);
    line = {.topic = "text-lines", .timestamp = now};
    if (!random.one_in(4)) line.key = random.pick(speakers);
    if (random.one_in(20)) continue;
    std::string& text = line.value.emplace();
    for (std::size_t words = random.below(6); words > 0; --words) {
      text += random.pick(vocabulary);
      if (words > 1) text += ' ';
    }
  }
  return lines;
}

const weir::Registration word_count_registration({
    .name = "word-count",
    .summary = "Counts the words in lines of text",
    .topology = word_count,
    .inputs = random_lines,
});

}  // namespace

weir::Topology word_count() {
  weir::StreamsBuilder builder;
  builder.stream<MaybeText, MaybeText>("text-lines")
      .flat_map_values(lower_case_words)
      .group_by([](const std::string& word) { return word; })
      .count("counts")
      .to_stream()
      .to("word-counts");
  return builder.build();
}

}  // namespace examples
