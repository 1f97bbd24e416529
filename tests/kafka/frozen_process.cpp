// A process that stops itself at a chosen point, as a long pause would, and carries on when woken.
//   weir_frozen_process BROKERS member GROUP ELECTION_TOPIC
//   weir_frozen_process BROKERS POINT TRANSACTIONAL_ID TOPIC GROUP
// POINT is before-offsets, after-offsets or no-offsets. It exits with the Outcome that it came to.
#include <sys/prctl.h>

#include <csignal>
#include <iostream>
#include <vector>

#include "coordination/membership.hpp"
#include "kafka/kafka_world.hpp"
#include "kafka/polling.hpp"

namespace weir::contract {
namespace {

constexpr int exit_on_surprise = 100;

void freeze() { std::raise(SIGSTOP); }

Outcome run_member(kafka::KafkaLog& log, const std::string& group,
                   const std::string& election_topic) {
  coordination::Membership member;
  member.join(log, {group, "sleeper", election_topic, Duration(6'000)});
  coordination::GroupView before;
  poll_until(log, [&] { return (before = member.view()).leader; });
  freeze();
  poll_until(log, [&] {
    const coordination::GroupView after = member.view();
    return after.generation > before.generation && after.member_id != before.member_id;
  });
  member.leave(std::chrono::seconds(30));
  return Outcome::ok;
}

Outcome run_worker(kafka::KafkaLog& log, const std::string& point, const std::string& id,
                   const std::string& topic, const std::string& group) {
  // A timeout that never comes, so that only the fence can end the transaction.
  const auto producer = log.make_producer({id, true, std::chrono::minutes(10)});
  const auto send = [&] {
    return producer->send(producer->topic(topic), 0, {.value = "zombie", .timestamp = 1});
  };
  const auto send_offsets = [&] {
    const CommittedOffset offset{{topic, 0}, 1};
    return producer->send_offsets({group}, {&offset, 1});
  };
  const auto must = [&](const std::function<Status()>& call) {
    const Status status = poll_until_done(log, call);
    if (!status.ok()) throw std::runtime_error(status.message);
  };

  must([&] { return producer->init(); });
  must(send);
  must([&] { return producer->flush(); });
  if (point == "after-offsets") must(send_offsets);
  freeze();

  Status status;
  if (point != "after-offsets") status = poll_until_done(log, send);
  if (point == "before-offsets" && status.ok()) status = poll_until_done(log, send_offsets);
  if (status.ok()) status = poll_until_done(log, [&] { return producer->commit(); });
  if (status.outcome != Outcome::abortable) return status.outcome;
  const Status aborted = poll_until_done(log, [&] { return producer->abort(); });
  return aborted.ok() ? Outcome::abortable : aborted.outcome;
}

Outcome run(const std::vector<std::string>& arguments) {
  RecordingLogger logger;
  const auto log = kafka::connect_to_kafka(settings_for(arguments.at(0)), logger);
  if (arguments.at(1) == "member") return run_member(*log, arguments.at(2), arguments.at(3));
  return run_worker(*log, arguments.at(1), arguments.at(2), arguments.at(3), arguments.at(4));
}

}  // namespace
}  // namespace weir::contract

int main(int argc, char** argv) {
  // If the test dies, nobody is left to wake this process.
  ::prctl(PR_SET_PDEATHSIG, SIGKILL);
  try {
    return static_cast<int>(weir::contract::run({argv + 1, argv + argc}));
  } catch (const std::exception& error) {
    std::cerr << "weir_frozen_process: " << error.what() << '\n';
    return weir::contract::exit_on_surprise;
  }
}
