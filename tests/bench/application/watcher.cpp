// Announces "committed" each time that more of bench.output becomes visible under read_committed.
// It asks for the last stable offsets and reads no records, so it takes little from what it
// watches.
#include <atomic>
#include <chrono>
#include <thread>

#include "bench/application/job.hpp"
#include "bench/raw_client.hpp"
#include "bench/terms.hpp"

namespace weir::bench {
namespace {

constexpr std::chrono::milliseconds poll_interval{10};

std::int64_t sum_of_stable_offsets(const RawClient& client, const std::string& topic) {
  const kafka::PartitionListPtr ends(rd_kafka_topic_partition_list_new(partitions));
  for (std::int32_t partition = 0; partition < partitions; ++partition) {
    rd_kafka_topic_partition_list_add(ends.get(), topic.c_str(), partition)->offset =
        RD_KAFKA_OFFSET_END;
  }
  check(rd_kafka_offsets_for_times(client.get(), ends.get(), timeout_ms));
  std::int64_t sum = 0;
  for (const rd_kafka_topic_partition_t& end : kafka::items_of(ends.get())) {
    check(end.err);
    sum += end.offset;
  }
  return sum;
}

void watch(const Job& job, const std::atomic<bool>& stopping) {
  const RawClient client(RD_KAFKA_CONSUMER, {{"bootstrap.servers", job.at("bootstrap.servers")},
                                             {"isolation.level", "read_committed"}});
  const std::string& topic = job.at("bench.output");
  std::int64_t seen = sum_of_stable_offsets(client, topic);
  announce("running");
  while (!stopping) {
    std::this_thread::sleep_for(poll_interval);
    const std::int64_t stable = sum_of_stable_offsets(client, topic);
    if (std::exchange(seen, stable) != stable) announce("committed");
  }
}

}  // namespace
}  // namespace weir::bench

int main() {
  using namespace weir::bench;
  const Job job = read_job();
  std::atomic<bool> stopping = false;
  run_until_told([&] { watch(job, stopping); }, [&] { stopping = true; });
}
