// By default the plain clients lose no message, on the simulator and on a real broker alike.
#include "clients/world.hpp"

namespace weir::plain::losses {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

class ClientDefaults : public InAWorld {
 protected:
  std::string topic_ = world_->new_topic(1);
  TopicPartition first_{topic_, 0};
  Consumer consumer_{world_->connect(), {{"group.id", world_->new_name()}}};
};

TEST_F(ClientDefaults, AGroupWithNoOffsetSkipsNothing) {
  produce(topic_, 0, {"a", "b"});
  consumer_.subscribe({topic_});
  EXPECT_THAT(read(consumer_, 2), ElementsAre("a", "b"));
}

TEST_F(ClientDefaults, APositionOutsideTheLogThrowsUntilASeek) {
  produce(topic_, 0, {"a", "b", "c"});
  consumer_.subscribe({topic_});
  read(consumer_, 3);
  consumer_.seek(first_, 100);
  const auto names_the_gap = ThrowsMessage<NoOffset>(
      HasSubstr("offset 100 of " + topic_ + "/0, whose log starts at 0 and ends at 3"));
  EXPECT_THAT([&] { read(consumer_, 1); }, names_the_gap);
  EXPECT_THAT([&] { consumer_.position(first_); }, names_the_gap);
  consumer_.seek(first_, 2);
  EXPECT_THAT(read(consumer_, 1), ElementsAre("c"));
}

TEST_F(ClientDefaults, AProducersDestructorFlushes) {
  const std::string other = world_->new_topic(1);
  {
    Producer producer(process_, {});
    producer.send({.topic = topic_, .value = "a"});
    producer.send({.topic = other, .value = "b"});
  }
  consumer_.subscribe({topic_, other});
  EXPECT_THAT(read(consumer_, 2), testing::UnorderedElementsAre("a", "b"));
}

}  // namespace
}  // namespace weir::plain::losses
