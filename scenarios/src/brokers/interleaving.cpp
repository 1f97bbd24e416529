#include "brokers/interleaving.hpp"

#include <map>
#include <nlohmann/json.hpp>
#include <ranges>
#include <set>

#include "expect/expectation.hpp"

namespace weir::brokers {

std::vector<cluster::SeenRecord> as_read(const std::deque<TailedRecord>& records,
                                         std::size_t from) {
  std::vector<cluster::SeenRecord> seen;
  seen.reserve(records.size() - from);
  for (std::size_t i = from; i < records.size(); ++i)
    seen.push_back({records[i].record.view(), records[i].partition});
  return seen;
}

// A backtracking search for an order that gives each expected record the head of some partition.
std::vector<cluster::SeenRecord> interleaved_to_fit(const std::deque<TailedRecord>& records,
                                                    std::size_t from,
                                                    const step::ExpectRecords& expected,
                                                    const records::RecordFormat& format) {
  constexpr std::size_t most_dead_ends = 100'000;
  const nlohmann::json& wanted = *expected.records;
  std::map<std::int32_t, std::vector<const TailedRecord*>> by_partition;
  for (std::size_t i = from; i < records.size(); ++i)
    by_partition[records[i].partition].push_back(&records[i]);
  if (expected.order == step::Order::any || by_partition.size() < 2 ||
      wanted.size() != records.size() - from)
    return as_read(records, from);

  const auto lists = std::views::values(by_partition);
  const std::vector queues(lists.begin(), lists.end());
  std::vector<std::size_t> taken(queues.size());
  std::vector<cluster::SeenRecord> order;
  const auto take_if_it_fits = [&](std::size_t queue) {
    if (taken[queue] == queues[queue].size()) return false;
    const TailedRecord& head = *queues[queue][taken[queue]];
    if (head.batch != records[from + order.size()].batch) return false;
    const cluster::SeenRecord seen{head.record.view(), head.partition};
    const step::ExpectRecords one{.records = std::make_shared<const nlohmann::json>(
                                      nlohmann::json::array({wanted[order.size()]}))};
    if (expect::check_records(one, {&seen, 1}, format)) return false;
    ++taken[queue];
    order.push_back(seen);
    return true;
  };

  std::vector<std::size_t> choices;
  std::set<std::vector<std::size_t>> dead_ends;
  for (std::size_t queue = 0; order.size() < wanted.size();) {
    if (queue < queues.size() && !dead_ends.contains(taken)) {
      if (take_if_it_fits(queue)) {
        choices.push_back(std::exchange(queue, 0));
      } else {
        ++queue;
      }
      continue;
    }
    if (choices.empty() || dead_ends.size() > most_dead_ends) return as_read(records, from);
    dead_ends.insert(taken);
    --taken[choices.back()];
    queue = choices.back() + 1;
    choices.pop_back();
    order.pop_back();
  }
  return order;
}

}  // namespace weir::brokers
