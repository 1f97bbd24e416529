// Zombies for real: a process is stopped with all its threads, replaced, and woken.
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <future>
#include <stdexcept>

#include "contract/log_fixture.hpp"
#include "kafka/kafka_world.hpp"

namespace weir::contract {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

// Runs weir_frozen_process up to the point where it stops itself.
class FrozenProcess {
 public:
  explicit FrozenProcess(std::vector<std::string> arguments) {
    arguments.insert(arguments.begin(), {WEIR_FROZEN_PROCESS, test_brokers()});
    std::vector<char*> argv(arguments.size() + 1);
    for (std::size_t i = 0; i < arguments.size(); ++i) argv[i] = arguments[i].data();
    if (::posix_spawn(&pid_, argv[0], nullptr, nullptr, argv.data(), environ) != 0) {
      throw std::runtime_error("cannot start " + arguments[0]);
    }
    int status = 0;
    ::waitpid(pid_, &status, WUNTRACED);
    if (!WIFSTOPPED(status)) throw std::runtime_error("the process ended before it froze");
  }

  ~FrozenProcess() {
    if (ended_) return;
    ::kill(pid_, SIGKILL);
    ::waitpid(pid_, nullptr, 0);
  }

  FrozenProcess(const FrozenProcess&) = delete;
  FrozenProcess& operator=(const FrozenProcess&) = delete;

  Status wake_and_finish() {
    ::kill(pid_, SIGCONT);
    int status = 0;
    ::waitpid(pid_, &status, 0);
    ended_ = true;
    if (!WIFEXITED(status) || WEXITSTATUS(status) > static_cast<int>(Outcome::refused)) {
      throw std::runtime_error("the woken process failed");
    }
    return {static_cast<Outcome>(WEXITSTATUS(status))};
  }

 private:
  pid_t pid_ = 0;
  bool ended_ = false;
};

class FrozenWorker : public LogFixture, public testing::WithParamInterface<const char*> {};

TEST_P(FrozenWorker, CommitsNothingOnceFenced) {
  const TopicPartition output = new_topic();
  const std::string id = name("worker");
  const std::string group = name("group");
  FrozenProcess zombie({GetParam(), id, output.topic, group});
  ASSERT_EQ(range_of(output).end, 1);

  const Duration before_fence = world().now();
  transactional_producer(id);
  RecordProperty("fence_ms", static_cast<int>((world().now() - before_fence).count()));

  // The successor need not wait for the zombie or for its transaction's timeout.
  EXPECT_EQ(committed(group, output), std::nullopt);
  EXPECT_THAT(read_all(output).values(), IsEmpty());
  const auto successor = transactional_producer();
  send(*successor, output, {"successor"});
  send_offset(*successor, group, {output, 7});
  commit(*successor);

  const Duration before_waking = world().now();
  EXPECT_THAT(zombie.wake_and_finish(), Is(Outcome::fenced));
  RecordProperty("wake_to_exit_ms", static_cast<int>((world().now() - before_waking).count()));
  EXPECT_THAT(read_all(output).values(), ElementsAre("successor"));
  EXPECT_EQ(committed(group, output), (CommittedOffset{output, 7}));
}

INSTANTIATE_TEST_SUITE_P(At, FrozenWorker,
                         testing::Values("before-offsets", "after-offsets", "no-offsets"));

using FrozenMember = LogFixture;

TEST_F(FrozenMember, IsExpelledAndComesBackUnderAnotherId) {
  const GroupOptions group = new_group();
  FrozenProcess sleeper({"member", group.group, group.election_topic});
  const auto successor = join(group, "successor");
  await_leadership(*successor);
  await_members(group, {"successor"});
  const std::int64_t generation = successor->view().generation;

  // It ends ok only after it has seen a new generation with a new member id.
  std::future<Status> woken =
      std::async(std::launch::async, [&] { return sleeper.wake_and_finish(); });
  eventually("the sleeper has ended",
             [&] { return woken.wait_for(0s) == std::future_status::ready; });
  EXPECT_THAT(woken.get(), IsOk());
  eventually("the successor has seen it come back",
             [&] { return successor->view().generation > generation; });
}

}  // namespace
}  // namespace weir::contract
