#include "bench/tool/expected.hpp"

#include <map>
#include <stdexcept>

#include "bench/fields.hpp"
#include "bench/terms.hpp"
#include "bench/tool/nexmark_expected.hpp"

namespace weir::bench {
namespace {

using Sums = std::unordered_map<std::string, std::int64_t>;

void add_stateless(Size size, Digest& digest) {
  generate(event, size, [&](std::int64_t, Generated& record) {
    if (!passes_filter(record.value)) return;
    to_upper_case(record.value);
    digest.add(record.key, record.value);
  });
}

void add_word_count(Size size, Digest& digest) {
  Sums counts;
  generate(line, size, [&](std::int64_t, const Generated& record) {
    for (const std::string& word : words_of(record.value)) ++counts[word];
  });
  for (const auto& [word, count] : counts) digest.add(word, fields(count));
}

void add_windowed(Size size, Digest& digest) {
  Sums sums;
  generate(event, size, [&](std::int64_t, const Generated& record) {
    const std::int64_t start = record.timestamp - (record.timestamp % window_size.count());
    sums[record.key + fields(start)] += amount_of(record.value);
  });
  for (const auto& [key, sum] : sums) digest.add(key, fields(sum));
}

void add_join(Size size, Digest& digest) {
  Generated partner;
  generate(event, size, [&](std::int64_t index, const Generated& record) {
    row(row_of_event(index, size.keys), size.keys, partner);
    digest.add(record.key, joined(record.value, partner.value));
  });
}

using AddResults = void (*)(Size, Digest&);

const std::map<std::string_view, AddResults> models = {
    {"stateless", add_stateless},         {"word-count", add_word_count},
    {"windowed", add_windowed},           {"join", add_join},
    {"nexmark/q3", add_local_items},      {"nexmark/q5", add_hot_items},
    {"nexmark/q7", add_highest_bids},     {"nexmark/q8", add_new_sellers},
    {"nexmark/q11", add_bidder_sessions},
};

}  // namespace

Digest digest_for(std::string_view workload) {
  const bool cached = workload != "stateless" && workload != "join";
  return Digest(cached ? Digest::Of::last_values : Digest::Of::all_records);
}

Digest expected_results(std::string_view workload, Size size) {
  const auto model = models.find(workload);
  if (model == models.end())
    throw std::invalid_argument("unknown workload " + std::string(workload));
  Digest digest = digest_for(workload);
  model->second(size, digest);
  return digest;
}

}  // namespace weir::bench
