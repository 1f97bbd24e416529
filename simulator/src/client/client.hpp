#pragma once

#include <memory>
#include <string>

#include "client/connection.hpp"
#include "ports/environment.hpp"

namespace weir::client {

// The log port for one thread of a simulated process.
class Client final : public Log, public Wakeup {
 public:
  Client(broker::Cluster& brokers, WriteListener& listener, FaultSource* faults = nullptr);

  Admin& admin() override { return *admin_; }
  std::unique_ptr<Consumer> make_consumer(const std::string& name) override;
  std::unique_ptr<Producer> make_producer(const ProducerOptions& options) override;
  std::unique_ptr<Subscriber> subscribe(const GroupSubscription& subscription) override;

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
