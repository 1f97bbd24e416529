#pragma once

#include <functional>
#include <memory>
#include <string>

#include "client/connection.hpp"
#include "ports/environment.hpp"

namespace weir::client {

// A broker's group.initial.rebalance.delay.ms.
constexpr Duration longest_first_join{3'000};

// The log port for one thread of a simulated process.
class Client final : public Log, public Wakeup {
 public:
  Client(broker::Cluster& brokers, WriteListener& listener, FaultSource* faults = nullptr);

  Admin& admin() override { return *admin_; }
  std::unique_ptr<Consumer> make_consumer(const std::string& name) override;
  std::unique_ptr<Producer> make_producer(const ProducerOptions& options) override;
  std::unique_ptr<Subscriber> subscribe(const GroupSubscription& subscription) override;
  // For a user's poll loop, which the story calls `owner`. Its first join may be delayed, and it
  // must poll within max.poll.interval.ms, not counting the total time that `excused` gives. Throws
  // Error for a topic that does not exist.
  std::unique_ptr<Subscriber> subscribe_loop(const GroupSubscription& subscription,
                                             std::string owner, std::function<Duration()> excused);

  void wake() override { connection_.news.notify(); }

  Connection& connection() { return connection_; }
  kernel::Process& process() { return connection_.process; }
  kernel::Signal& news() { return connection_.news; }

  // As by SIGSTOP and SIGCONT.
  void freeze();
  void thaw();
  // As by SIGKILL: whatever its destructors try, nothing more gets out. What is out may still land.
  void cut(InFlight fate = InFlight::any);
  void set_disconnected(bool disconnected);
  bool disconnected() const { return connection_.disconnected; }

 private:
  Connection connection_;
  std::unique_ptr<Admin> admin_;
};

std::unique_ptr<Admin> make_admin(Connection& connection);

}  // namespace weir::client
