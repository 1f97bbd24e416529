#include "weir/loop_driver.hpp"

#include "cluster/reading.hpp"
#include "cluster/simulation.hpp"

namespace weir::plain {

std::vector<Message> ClusterView::messages(const std::string& topic) const {
  const broker::Cluster& brokers = simulation_->world.brokers();
  if (brokers.topics.find(topic) == nullptr)
    throw Error(fmt::format("the simulated cluster has no topic '{}'", topic));
  cluster::ReadPosition from;
  std::vector<Message> messages;
  for (const cluster::SeenRecord& seen : cluster::read_topic(brokers, topic, from)) {
    Record record = Record::copy_of(seen.record);
    messages.push_back({topic, std::move(record.key), std::move(record.value), seen.partition,
                        record.timestamp, std::move(record.headers), seen.record.offset});
  }
  return messages;
}

std::optional<Offset> ClusterView::committed(const std::string& group,
                                             const TopicPartition& partition) const {
  const auto found = simulation_->world.brokers().offsets.fetch(group, partition);
  return found ? std::optional(found->offset) : std::nullopt;
}

const std::vector<std::string>& ClusterView::errors() const {
  return simulation_->loops->activity().errors;
}

Driver::Driver(const Options& options)
    : ClusterView(std::make_shared<weir::detail::Simulation>(
          options.seed, kernel::Trace::Readers{.story = options.story})) {
  if (options.offset_retention.count() <= 0) throw Error("the offset retention must be above 0");
  simulation_->run_loops();
  simulation_->world.brokers().offsets.set_retention(options.offset_retention);
  for (const auto& [topic, count] : options.partitions)
    simulation_->world.create_topic(topic, count);
}

int Driver::start(const std::string& service, std::function<void(Process&)> loop) {
  simulation_->loops->start(service, std::move(loop));
  advance({});
  const Timestamp joined_at = simulation_->loops->activity().joins_until;
  advance(Duration(std::max<Timestamp>(joined_at - simulation_->world.now(), 0)));
  return static_cast<int>(simulation_->loops->hosts().size()) - 1;
}

Process& Driver::connect() { return simulation_->loops->connect(); }

void Driver::produce(const std::vector<InputRecord>& records) {
  for (const InputRecord& record : records) {
    const broker::Partition& log = simulation_->world.produce(record);
    simulation_->world.trace().tell("{}/{} gets {:.60} = {:.60}, at offset {}", record.topic,
                                    log.name().partition, record.key.value_or("null"),
                                    record.value.value_or("null"), log.high_watermark() - 1);
  }
  advance({});
}

void Driver::inject(const Fault& fault) {
  step::Fault own{fault.kind, fault.instance, {}, {}, {}, fault.after};
  own.period = fault.period;
  const std::vector<loops::LoopHost*>& hosts = simulation_->loops->hosts();
  std::size_t service = 0;
  // The workload refuses any other number.
  if (fault.instance >= 0 && fault.instance < std::ssize(hosts)) {
    const loops::LoopHost& host = *hosts[static_cast<std::size_t>(fault.instance)];
    service = host.service().index;
    own.instance = host.instance();
  }
  simulation_->perform(own, {service});
  advance({});
}

void Driver::advance(Duration time) {
  simulation_->perform(step::Advance{time}, {});
  simulation_->world.settle();
}

void Driver::rest() { simulation_->loops->rest(); }
void Driver::finish() { simulation_->loops->finish(); }

}  // namespace weir::plain
