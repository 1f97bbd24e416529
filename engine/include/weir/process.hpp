// What a plain poll loop runs in. The loop is a function of a Process, and so runs unchanged on
// Kafka and in the simulator, where the process can die before any call that reaches outside.
//
//   void count_orders(weir::plain::Process& process, weir::plain::Outside<Tally> tally) {
//     weir::plain::Consumer consumer(process, {{"group.id", "tally"}});
//     consumer.subscribe({"orders"});
//     while (!process.stopping())
//       for (const auto& message : consumer.poll(100ms)) tally->add(message);
//     consumer.close();
//   }
#pragma once

#include <concepts>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "weir/types.hpp"

namespace weir::detail {
class LoopEnvironment;
}

namespace weir::plain {

using Properties = std::map<std::string, std::string>;

template <class T>
class Outside;

// It and its clients are for one thread, and it must outlive them.
class Process {
 public:
  // For Weir's own use; see connect().
  explicit Process(std::unique_ptr<weir::detail::LoopEnvironment> environment);
  ~Process();
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;

  // The same after a restart, so it can be a transactional.id.
  const std::string& name() const;
  // Use these two in place of the system's clock, which the simulator cannot move.
  Timestamp now() const;
  void sleep(Duration time);

  // Asks the loop to end. Until that has seen stopping(), polls do not wait, and nor does one
  // sleep. Safe from any thread or signal handler.
  void stop();
  bool stopping() const;

  // For something that outlives the process, such as a database.
  template <class T>
  Outside<T> outside(T& store) {
    return Outside<T>(*this, std::shared_ptr<T>(std::shared_ptr<void>(), &store));
  }

  // Makes a connection to such a thing. A simulated crash runs no destructor of the loop's but this
  // one, which therefore must do no more than closing a file or socket would.
  template <class T, class... Args>
  Outside<T> open(Args&&... args) {
    before_outside_call();
    const auto slot = std::make_shared<std::optional<T>>();
    at_death([weak = std::weak_ptr(slot)] {
      if (const auto open = weak.lock()) open->reset();
    });
    return Outside<T>(*this, std::shared_ptr<T>(slot, &slot->emplace(std::forward<Args>(args)...)));
  }

 private:
  template <class T>
  friend class Outside;
  friend class Consumer;
  friend class Producer;

  void before_outside_call();
  void at_death(std::function<void()> close);

  std::unique_ptr<weir::detail::LoopEnvironment> environment_;
};

// A pointer to something outside the process. In the simulator a fault can strike before each `->`,
// and other processes can have their turn; the call itself is atomic. So is `a->set(a->get())`,
// where both `->` come first: make that two statements.
template <class T>
class Outside {
 public:
  // So that a loop can take an interface, and a test can give it a fake.
  template <std::derived_from<T> Derived>
  Outside(const Outside<Derived>& other) : Outside(*other.process_, other.target_) {}

  T* operator->() const {
    process_->before_outside_call();
    return target_.get();
  }

 private:
  friend class Process;
  template <class Other>
  friend class Outside;

  Outside(Process& process, std::shared_ptr<T> target)
      : process_(&process), target_(std::move(target)) {}

  Process* process_;
  std::shared_ptr<T> target_;
};

// A process on a real cluster; it needs weir::engine with production mode. `properties` are
// librdkafka's, for connecting and tuning: bootstrap.servers, security.protocol, linger.ms. What
// decides behaviour goes to each client, where the simulator sees it too. Throws ConfigError.
std::unique_ptr<Process> connect(const std::string& name, const Properties& properties);

}  // namespace weir::plain
