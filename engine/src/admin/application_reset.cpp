#include "admin/application_reset.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdio>
#include <filesystem>
#include <list>
#include <optional>
#include <utility>
#include <vector>

#include "adapters/rocksdb/directory_lock.hpp"
#include "admin/reset_survey.hpp"
#include "base/private_files.hpp"
#include "ports/storage.hpp"
#include "production/state_directory.hpp"

namespace weir::admin {
namespace {

namespace fs = std::filesystem;

// An application's state directory on this machine, locked for as long as this lives.
class LocalState {
 public:
  // Creates nothing. Throws Error if an instance has the directory, or it is another user's.
  explicit LocalState(fs::path directory) : directory_(std::move(directory)) {
    try {
      require_own(directory_);
      if (!fs::exists(directory_ / lock_file)) return;
      lock_.emplace(directory_);
    } catch (const FileError& error) {
      throw Error(std::string(error.what()) +
                  "\nRun the reset as the application's user. Nothing was changed.");
    } catch (const StorageError& error) {
      throw Error(std::string(error.what()) + "\nA reset needs that lock, so nothing was changed.");
    }
  }

  void print_action() const {
    if (lock_) {
      fmt::print("  delete the state directory {}\n", directory_.string());
    } else if (fs::exists(directory_)) {
      fmt::print("note: no instance has kept its state in {}; it stays\n", directory_.string());
    } else {
      fmt::print("note: this machine has no state directory {}\n", directory_.string());
    }
  }

  void remove() const {
    if (!lock_) return;
    const std::vector<fs::path> entries{fs::directory_iterator(directory_),
                                        fs::directory_iterator()};
    for (const fs::path& entry : entries) {
      if (entry.filename() != lock_file && entry.filename() != "lost+found") fs::remove_all(entry);
    }
    // The lock file goes last, so that a reset after an interrupted one still recognizes the
    // directory.
    fs::remove(directory_ / lock_file);
    // A mount point or a link stays, empty.
    std::error_code stays;
    if (!fs::is_symlink(directory_)) fs::remove(directory_, stays);
  }

 private:
  static constexpr const char* lock_file = ".lock";

  fs::path directory_;
  // Nothing if no instance has ever used the directory, which is then someone else's.
  std::optional<rocks::DirectoryLock> lock_;
};

using LocalStates = std::list<LocalState>;

LocalStates local_states(const config::Settings& settings) {
  LocalStates states;
  states.emplace_back(production::state_directory(settings));
  // The next start would otherwise migrate the old directory, and bring its state back.
  if (const auto former = production::former_state_directory(settings))
    states.emplace_back(*former);
  return states;
}

void print_actions(const ResetPlan& plan, const LocalStates& states) {
  for (const std::string& worker : plan.workers)
    fmt::print("  fence worker {}, aborting any transaction that it left open\n", worker);
  for (const auto& [partition, offset, reason] : plan.rewinds) {
    fmt::print("  set {}[{}] to offset {}: {}\n", partition.topic, partition.partition, offset,
               reason);
  }
  for (const std::string& topic : plan.internal_topics) {
    const bool is_read =
        std::ranges::count(plan.internal_inputs, topic, &TopicPartition::topic) > 0;
    fmt::print("  delete topic {}{}\n", topic, is_read ? ", and the group's offsets for it" : "");
  }
  for (const LocalState& state : states) state.print_action();
  for (const std::string& note : plan.notes) fmt::print("note: {}\n", note);
  std::fflush(stdout);
}

// A frozen worker could otherwise still commit, and a dead one's transaction holds up the offsets.
void fence(Connection& connection, const std::string& worker) {
  const auto producer = connection.log().make_producer({.name = worker, .transactional = true});
  connection.retry([&] { return producer->init(); });
}

void rewind(Connection& connection, const config::Settings& settings,
            const std::vector<Rewind>& rewinds) {
  std::vector<TopicPartition> partitions;
  std::vector<CommittedOffset> offsets;
  partitions.reserve(rewinds.size());
  offsets.reserve(rewinds.size());
  for (const Rewind& each : rewinds) {
    partitions.push_back(each.partition);
    // The metadata holds the stream times, which must start afresh.
    offsets.push_back({each.partition, each.offset, ""});
  }
  const std::string& group = settings.application_id;
  // This waits out any transaction that holds offsets, and whose worker is in no plan.
  connection.fetch([&] { return connection.admin().committed_offsets(group, partitions); },
                   settings.transaction_timeout);
  connection.retry([&] { return connection.admin().set_offsets(group, offsets); });
}

// Offsets are changed before topics are deleted, since the brokers refuse that change if an
// instance has joined meanwhile.
void carry_out(Connection& connection, const config::Settings& settings, const ResetPlan& plan,
               const LocalStates& states) {
  for (const std::string& worker : plan.workers) fence(connection, worker);
  rewind(connection, settings, plan.rewinds);
  connection.retry([&] {
    return connection.admin().delete_offsets(settings.application_id, plan.internal_inputs);
  });
  connection.delete_topics(plan.internal_topics);
  for (const LocalState& state : states) state.remove();
}

}  // namespace

void reset_application(const Topology& topology, const config::Settings& settings,
                       const Destination& destination, bool execute) {
  Connection connection(settings);
  require_stopped(connection, settings);
  const LocalStates states = local_states(settings);
  const ResetPlan plan = plan_reset(connection, topology, settings, destination);

  if (!execute) {
    fmt::print("A reset of application '{}' would:\n", settings.application_id);
    print_actions(plan, states);
    fmt::print("This was a dry run, and changed nothing. Add --execute to do it.\n");
    return;
  }
  fmt::print("Resetting application '{}':\n", settings.application_id);
  print_actions(plan, states);
  try {
    carry_out(connection, settings, plan, states);
  } catch (const std::exception& error) {
    throw Error(
        fmt::format("{}\nThe reset is not complete. Run it again before you start the application.",
                    error.what()));
  }
  fmt::print("Done. Instances on other machines rebuild their logged stores by themselves.\n");
}

}  // namespace weir::admin
