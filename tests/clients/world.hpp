// A cluster for tests of the plain clients, real or simulated.
#pragma once

#include <gmock/gmock.h>

#include <functional>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

#include "weir/clients.hpp"

namespace weir::plain {

class World {
 public:
  virtual ~World() = default;
  // A new process, which lives as long as the world.
  virtual Process& connect() = 0;
  // An empty topic with 1, 2 or 3 partitions.
  virtual std::string new_topic(std::int32_t partitions) = 0;
  // For a group or a transactional id.
  virtual std::string new_name() = 0;
};

// Supplied by each test binary.
std::unique_ptr<World> make_world();

class InAWorld : public testing::Test {
 protected:
  // The values, each with itself for a key.
  void produce(const std::string& topic, std::int32_t partition,
               const std::vector<std::string>& values) {
    Producer producer(process_, {});
    for (const std::string& value : values)
      producer.send({.topic = topic, .key = value, .value = value, .partition = partition});
    producer.flush();
  }

  // Polls each in turn, and gives the values that they got.
  std::vector<std::string> poll_until(const std::vector<Consumer*>& consumers,
                                      const std::function<bool(std::size_t got)>& done) {
    std::vector<std::string> values;
    const Timestamp limit = process_.now() + 120'000;
    while (!done(values.size())) {
      if (process_.now() > limit) throw std::runtime_error("the condition never came true");
      for (Consumer* consumer : consumers) {
        for (const Message& message : consumer->poll(Duration(20)))
          values.push_back(message.value.value_or("null"));
      }
    }
    return values;
  }

  std::vector<std::string> read(Consumer& consumer, std::size_t count) {
    return poll_until({&consumer}, [count](std::size_t got) { return got >= count; });
  }

  void eventually(const std::function<bool()>& holds) {
    poll_until({}, [&](std::size_t) {
      if (holds()) return true;
      process_.sleep(Duration(50));
      return false;
    });
  }

  std::unique_ptr<World> world_ = make_world();
  Process& process_ = world_->connect();
};

}  // namespace weir::plain
