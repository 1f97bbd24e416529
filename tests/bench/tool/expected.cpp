#include "bench/tool/expected.hpp"

#include <stdexcept>

#include "bench/terms.hpp"

namespace weir::bench {
namespace {

using Sums = std::unordered_map<std::string, std::int64_t>;

std::string big_endian(std::int64_t number) {
  std::string bytes;
  for (int shift = 56; shift >= 0; shift -= 8) bytes += static_cast<char>(number >> shift);
  return bytes;
}

template <class Visitor>
void generate(Dataset dataset, Size size, Visitor visit) {
  Generated record;
  for (std::int64_t index = 0; index < size.records; ++index) {
    dataset(index, size.keys, record);
    visit(index, record);
  }
}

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
  for (const auto& [word, count] : counts) digest.add(word, big_endian(count));
}

void add_windowed(Size size, Digest& digest) {
  Sums sums;
  generate(event, size, [&](std::int64_t, const Generated& record) {
    const std::int64_t start = record.timestamp - (record.timestamp % window_size.count());
    sums[record.key + big_endian(start)] += amount_of(record.value);
  });
  for (const auto& [key, sum] : sums) digest.add(key, big_endian(sum));
}

void add_join(Size size, Digest& digest) {
  Generated partner;
  generate(event, size, [&](std::int64_t index, const Generated& record) {
    row(row_of_event(index, size.keys), size.keys, partner);
    digest.add(record.key, joined(record.value, partner.value));
  });
}

}  // namespace

Digest digest_for(std::string_view workload) {
  const bool cached = workload == "word-count" || workload == "windowed";
  return Digest(cached ? Digest::Of::last_values : Digest::Of::all_records);
}

Digest expected_results(std::string_view workload, Size size) {
  Digest digest = digest_for(workload);
  if (workload == "stateless") {
    add_stateless(size, digest);
  } else if (workload == "word-count") {
    add_word_count(size, digest);
  } else if (workload == "windowed") {
    add_windowed(size, digest);
  } else if (workload == "join") {
    add_join(size, digest);
  } else {
    throw std::invalid_argument("unknown workload " + std::string(workload));
  }
  return digest;
}

}  // namespace weir::bench
