#include "client/client.hpp"

namespace weir::client {

Client::Client(broker::Cluster& brokers, WriteListener& listener, FaultSource* faults)
    : connection_{brokers, listener, faults}, admin_(make_admin(connection_)) {}

void Client::freeze() {
  connection_.process.freeze();
  connection_.vitals.notify();
}

void Client::thaw() {
  connection_.process.thaw();
  connection_.vitals.notify();
}

void Client::set_disconnected(bool disconnected) {
  connection_.disconnected = disconnected;
  connection_.vitals.notify();
  connection_.brokers.changed.notify();
}

void Client::cut(InFlight fate) {
  if (connection_.reachable() && !connection_.process.frozen()) {
    for (Sender* sender : connection_.senders) sender->leave_in_flight(fate);
  }
  connection_.cut = true;
  freeze();
}

}  // namespace weir::client
