#include "weir/loop_driver.hpp"

#include "loops/loop_cluster.hpp"

namespace weir::plain {

std::vector<Message> ClusterView::messages(const std::string& topic) const {
  return cluster_->messages(topic);
}

std::optional<Offset> ClusterView::committed(const std::string& group,
                                             const TopicPartition& partition) const {
  const auto found = cluster_->site().broker.offsets.fetch(group, partition);
  return found ? std::optional(found->offset) : std::nullopt;
}

const std::vector<std::string>& ClusterView::errors() const { return cluster_->site().errors; }

Driver::Driver(const Options& options)
    : Driver(std::make_unique<loops::LoopCluster>(options.partitions, options.offset_retention,
                                                  options.seed,
                                                  kernel::Trace::Readers{.story = options.story})) {
}
Driver::Driver(std::unique_ptr<loops::LoopCluster> cluster)
    : ClusterView(*cluster), owned_(std::move(cluster)) {}
Driver::~Driver() = default;

int Driver::start(const std::string& service, std::function<void(Process&)> loop) {
  const int instance = owned_->start(service, std::move(loop));
  advance({});
  const loops::LoopSite& site = owned_->site();
  advance(Duration(std::max<Timestamp>(site.joins_until - site.scheduler.now(), 0)));
  return instance;
}

Process& Driver::connect() { return owned_->connect(); }

void Driver::produce(const std::vector<InputRecord>& records) {
  owned_->produce(records);
  advance({});
}

void Driver::inject(const Fault& fault) {
  owned_->inject(fault);
  advance({});
}

void Driver::advance(Duration time) { owned_->advance(time); }
void Driver::rest() { owned_->rest(); }
void Driver::finish() { owned_->finish(); }

}  // namespace weir::plain
