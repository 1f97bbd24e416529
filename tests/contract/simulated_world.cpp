// The simulator's side of both contract suites.
#include <deque>

#include "client/client.hpp"
#include "contract/log_world.hpp"
#include "contract/storage_world.hpp"
#include "disk/disk.hpp"

namespace weir::contract {
namespace {

class SimulatedLogWorld final : public LogWorld {
 public:
  // Each repeat of the suite has another schedule.
  explicit SimulatedLogWorld(std::uint64_t seed) : scheduler_(seed), brokers_(scheduler_) {
    // The suite's records are old, as they are to a real broker.
    scheduler_.move_clock_to(Duration(std::chrono::years(50)).count());
  }

  Log& connect() override { return clients_.emplace_back(brokers_, nobody_); }

  void pass_time() override {
    for (std::size_t turns = 1 + scheduler_.random().below(4); turns > 0; --turns)
      scheduler_.run_one();
    scheduler_.move_clock_to(scheduler_.now() + (scheduler_.has_ready() ? 1 : 20));
  }

  Duration now() override { return Duration(scheduler_.now()); }
  Timestamp wall_clock() override { return scheduler_.now(); }
  std::string unique_name(const std::string& prefix) override {
    return prefix + "-" + std::to_string(++names_);
  }

  void compact(const std::string& /*topic*/) override { brokers_.topics.compact(scheduler_.now()); }
  void delete_records_before(const TopicPartition& partition, Offset offset) override {
    brokers_.topics.find(partition)->delete_before(offset);
  }
  void delete_topic(const std::string& topic) override { brokers_.delete_topic(topic); }
  void add_partitions(const std::string& topic, std::int32_t total) override {
    brokers_.topics.add_partitions(topic, total);
  }
  void delete_group(const std::string& group) override { brokers_.delete_offsets(group); }
  void apply_retention() override { brokers_.topics.apply_retention(scheduler_.now()); }

 private:
  kernel::Scheduler scheduler_;
  broker::Cluster brokers_;
  client::WriteListener nobody_;
  std::deque<client::Client> clients_;
  int names_ = 0;
};

class SimulatedStorageWorld final : public StorageWorld {
 public:
  std::unique_ptr<Storage> open() override { return disk_->mount(); }

 private:
  std::unique_ptr<disk::Disk> disk_ = disk::make_memory_disk();
};

}  // namespace

std::unique_ptr<LogWorld> make_log_world() {
  static std::uint64_t worlds = 0;
  return std::make_unique<SimulatedLogWorld>(++worlds);
}

std::unique_ptr<StorageWorld> make_storage_world() {
  return std::make_unique<SimulatedStorageWorld>();
}

}  // namespace weir::contract
