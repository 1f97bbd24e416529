#include "brokers/interleaving.hpp"

#include <map>
#include <nlohmann/json.hpp>
#include <set>

#include "expect/expectation.hpp"

namespace weir::brokers {
namespace {

// A search for an order that gives each expected record the head of some partition.
class Interleaver {
 public:
  Interleaver(const std::deque<TailedRecord>& records, std::size_t from,
              const step::ExpectRecords& expected, const records::RecordFormat& format)
      : records_(records), from_(from), expected_(*expected.records), format_(format) {
    std::map<std::int32_t, Queue> by_partition;
    for (std::size_t i = from; i < records.size(); ++i)
      by_partition[records[i].partition].push_back(&records[i]);
    queues_.reserve(by_partition.size());
    for (auto& [partition, queue] : by_partition) queues_.push_back(std::move(queue));
    taken_.resize(queues_.size());
  }

  // Empty if there is none, or no choice.
  std::vector<cluster::SeenRecord> search() {
    if (queues_.size() < 2 || expected_.size() != records_.size() - from_) return {};
    std::vector<std::size_t> choices;
    std::set<std::vector<std::size_t>> dead_ends;
    for (std::size_t queue = 0; order_.size() < expected_.size();) {
      if (queue < queues_.size() && !dead_ends.contains(taken_)) {
        if (take_if_it_fits(queue)) {
          choices.push_back(std::exchange(queue, 0));
        } else {
          ++queue;
        }
        continue;
      }
      if (choices.empty() || dead_ends.size() > most_dead_ends) return {};
      dead_ends.insert(taken_);
      --taken_[choices.back()];
      queue = choices.back() + 1;
      choices.pop_back();
      order_.pop_back();
    }
    return order_;
  }

 private:
  using Queue = std::vector<const TailedRecord*>;
  static constexpr std::size_t most_dead_ends = 100'000;

  bool take_if_it_fits(std::size_t queue) {
    if (taken_[queue] == queues_[queue].size()) return false;
    const TailedRecord& head = *queues_[queue][taken_[queue]];
    if (head.batch != records_[from_ + order_.size()].batch) return false;
    const cluster::SeenRecord seen{head.record.view(), head.partition};
    const step::ExpectRecords one{.records = std::make_shared<const nlohmann::json>(
                                      nlohmann::json::array({expected_[order_.size()]}))};
    if (expect::check_records(one, {&seen, 1}, format_)) return false;
    ++taken_[queue];
    order_.push_back(seen);
    return true;
  }

  const std::deque<TailedRecord>& records_;
  std::size_t from_;
  const nlohmann::json& expected_;
  const records::RecordFormat& format_;
  std::vector<Queue> queues_;
  std::vector<std::size_t> taken_;
  std::vector<cluster::SeenRecord> order_;
};

}  // namespace

std::vector<cluster::SeenRecord> as_read(const std::deque<TailedRecord>& records,
                                         std::size_t from) {
  std::vector<cluster::SeenRecord> seen;
  seen.reserve(records.size() - from);
  for (std::size_t i = from; i < records.size(); ++i)
    seen.push_back({records[i].record.view(), records[i].partition});
  return seen;
}

std::vector<cluster::SeenRecord> interleaved_to_fit(const std::deque<TailedRecord>& records,
                                                    std::size_t from,
                                                    const step::ExpectRecords& expected,
                                                    const records::RecordFormat& format) {
  if (expected.order == step::Order::any) return as_read(records, from);
  std::vector<cluster::SeenRecord> order = Interleaver(records, from, expected, format).search();
  return order.empty() ? as_read(records, from) : std::move(order);
}

}  // namespace weir::brokers
