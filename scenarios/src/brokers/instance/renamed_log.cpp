#include "brokers/instance/renamed_log.hpp"

#include <utility>

#include "base/time.hpp"
#include "brokers/instance/forwarding_producer.hpp"

namespace weir::brokers {
namespace {

struct Renamer {
  std::string operator()(const std::string& name) const { return prefix + name; }
  TopicPartition operator()(const TopicPartition& partition) const {
    return {prefix + partition.topic, partition.partition};
  }
  CommittedOffset operator()(const CommittedOffset& offset) const {
    return {(*this)(offset.partition), offset.offset, offset.metadata};
  }
  template <class Item>
  std::vector<Item> operator()(std::span<const Item> items) const {
    std::vector<Item> renamed;
    renamed.reserve(items.size());
    for (const Item& item : items) renamed.push_back((*this)(item));
    return renamed;
  }

  std::string prefix;
};

class RenamedConsumer final : public Consumer {
 public:
  RenamedConsumer(std::unique_ptr<Consumer> inner, const Renamer& rename)
      : inner_(std::move(inner)), rename_(rename) {}

  std::unique_ptr<PartitionReader> open(const TopicPartition& partition, Offset from) override {
    return inner_->open(rename_(partition), from);
  }

 private:
  std::unique_ptr<Consumer> inner_;
  const Renamer& rename_;
};

class RenamedProducer final : public ForwardingProducer {
 public:
  RenamedProducer(std::unique_ptr<Producer> inner, const Renamer& rename)
      : ForwardingProducer(std::move(inner)), rename_(rename) {}

  TopicHandle topic(const std::string& name) override {
    return ForwardingProducer::topic(rename_(name));
  }
  Status send_offsets(const GroupToken& token, std::span<const CommittedOffset> offsets) override {
    return ForwardingProducer::send_offsets(
        {rename_(token.group), token.member_id, token.generation}, rename_(offsets));
  }

 private:
  const Renamer& rename_;
};

class RenamedAdmin final : public Admin {
 public:
  RenamedAdmin(Admin& inner, const Renamer& rename) : inner_(inner), rename_(rename) {}

  bool refresh_due() override { return inner_.refresh_due(); }

  Result<std::map<std::string, TopicInfo>> describe_topics(
      std::span<const std::string> names) override {
    const auto found = inner_.describe_topics(rename_(names));
    Result<std::map<std::string, TopicInfo>> result{found.status};
    for (const auto& [name, info] : found.value)
      result.value[name.substr(rename_.prefix.size())] = info;
    return result;
  }
  Result<TopicConfig> topic_config(const std::string& name) override {
    return inner_.topic_config(rename_(name));
  }
  Status alter_topic_config(const std::string& name, const TopicConfig& changes) override {
    return inner_.alter_topic_config(rename_(name), changes);
  }
  // Compaction is put off for ever, since its timing would make a scenario's results vary.
  Status create_topic(const TopicSpec& spec) override {
    TopicSpec renamed = spec;
    renamed.name = rename_(spec.name);
    for (const char* lag : {"min.compaction.lag.ms", "max.compaction.lag.ms"})
      renamed.config[lag] = std::to_string(never);
    // To the brokers, the instances' clocks are in 1970.
    if (spec.name.ends_with("-weir-reports")) renamed.config["retention.ms"] = "-1";
    return inner_.create_topic(renamed);
  }
  Result<std::vector<OffsetRange>> offset_ranges(
      std::span<const TopicPartition> partitions) override {
    return inner_.offset_ranges(rename_(partitions));
  }
  Result<std::vector<std::optional<CommittedOffset>>> fetch_offsets(
      const std::string& group, std::span<const TopicPartition> partitions,
      PendingOffsets pending) override {
    auto result = inner_.fetch_offsets(rename_(group), rename_(partitions), pending);
    for (std::optional<CommittedOffset>& committed : result.value) {
      if (committed) committed->partition.topic.erase(0, rename_.prefix.size());
    }
    return result;
  }
  Result<GroupDescription> describe_group(const std::string& group) override {
    return inner_.describe_group(rename_(group));
  }
  Status delete_records(const std::map<TopicPartition, Offset>& before) override {
    std::map<TopicPartition, Offset> renamed;
    for (const auto& [partition, offset] : before) renamed[rename_(partition)] = offset;
    return inner_.delete_records(renamed);
  }

 private:
  Admin& inner_;
  const Renamer& rename_;
};

class RenamedLog final : public Log {
 public:
  RenamedLog(Log& inner, std::string prefix)
      : inner_(inner), rename_{std::move(prefix)}, admin_(inner.admin(), rename_) {}

  Admin& admin() override { return admin_; }
  std::unique_ptr<Consumer> make_consumer(const std::string& name) override {
    return std::make_unique<RenamedConsumer>(inner_.make_consumer(name), rename_);
  }
  std::unique_ptr<Producer> make_producer(const ProducerOptions& options) override {
    ProducerOptions renamed = options;
    renamed.name = rename_(options.name);
    return std::make_unique<RenamedProducer>(inner_.make_producer(renamed), rename_);
  }
  std::unique_ptr<Subscriber> subscribe(const GroupSubscription& subscription) override {
    GroupSubscription renamed = subscription;
    renamed.group = rename_(subscription.group);
    for (std::string& topic : renamed.topics) topic = rename_(topic);
    return inner_.subscribe(renamed);
  }

 private:
  Log& inner_;
  const Renamer rename_;
  RenamedAdmin admin_;
};

}  // namespace

std::unique_ptr<Log> make_renamed_log(Log& log, std::string prefix) {
  return std::make_unique<RenamedLog>(log, std::move(prefix));
}

}  // namespace weir::brokers
