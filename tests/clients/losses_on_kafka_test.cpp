// Losses that take a real broker's retention or limits.
#include "clients/world.hpp"
#include "contract/log_world.hpp"

namespace weir::plain::losses_on_kafka {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

class LossesOnKafka : public InAWorld {
 protected:
  OffsetRange range_of(const std::string& topic) {
    const TopicPartition first{topic, 0};
    Result<std::vector<OffsetRange>> ranges;
    eventually([&] { return (ranges = admin_.offset_ranges({&first, 1})).ok(); });
    return ranges.value.front();
  }

  std::unique_ptr<contract::LogWorld> cluster_ = contract::make_log_world();
  Admin& admin_ = cluster_->connect().admin();
  std::string topic_ = world_->new_topic(1);
};

TEST_F(LossesOnKafka, RetentionThatOvertakesAGroupStopsItUnlessAResetIsSet) {
  const std::string group = world_->new_name();
  produce(topic_, 0, {"a"});
  Consumer before(process_, {{"group.id", group}});
  before.subscribe({topic_});
  read(before, 1);
  before.close();
  produce(topic_, 0, {"b", "c", "d"});
  cluster_->delete_records_before({topic_, 0}, 3);
  eventually([&] { return range_of(topic_).start == 3; });

  Consumer after(process_, {{"group.id", group}});
  after.subscribe({topic_});
  EXPECT_THAT([&] { read(after, 1); },
              ThrowsMessage<NoOffset>(HasSubstr(
                  topic_ + "/0, whose log starts at 3: offsets 1 to 2 were deleted unread")));
  EXPECT_EQ(after.committed({topic_, 0}), 1);
  after.close();

  Consumer chosen(process_, {{"group.id", group}, {"auto.offset.reset", "earliest"}});
  chosen.subscribe({topic_});
  EXPECT_THAT(read(chosen, 1), ElementsAre("d"));
}

TEST_F(LossesOnKafka, AMessageThatOneTopicRefusesCostsAnotherNothing) {
  const std::string small = world_->new_name();
  eventually([&] {
    return admin_.create_topic({.name = small, .config = {{"max.message.bytes", "1000"}}}).ok();
  });
  range_of(small);

  constexpr int count = 200'000;
  Producer producer(process_, {});
  for (int i = 0; i < count; ++i) {
    producer.send({.topic = topic_, .value = "fine"});
    if (i == 0) producer.send({.topic = small, .value = std::string(5'000, 'x')});
  }
  EXPECT_THAT([&] { producer.flush(); }, ThrowsMessage<SendFailed>(HasSubstr(small)));
  EXPECT_EQ(range_of(topic_).end, count);
}

}  // namespace
}  // namespace weir::plain::losses_on_kafka
