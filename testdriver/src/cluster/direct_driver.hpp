#pragma once

#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "cluster/driver.hpp"
#include "cluster/stand_in_replies.hpp"
#include "direct/run.hpp"

namespace weir::cluster {

// A TopologyTestDriver that calls its tasks directly. It never moves to a cluster, since a replay
// would call the user's functions again. Only violation() does that, as it does on a cluster.
class DirectDriver final : public detail::Driver {
 public:
  // With `stand_in`, the effects' own are not called.
  DirectDriver(Story::Application application, std::unique_ptr<direct::Machine> machine,
               Layout layout, StandIn stand_in);

  direct::Run& run() { return run_; }

  const Layout& layout() const override { return run_.layout(); }
  Timestamp now() const override { return run_.machine().now; }

  void produce(const std::string& topic, std::span<const detail::RawInput> records,
               bool aborted) override;
  void advance_wall_clock(Duration by) override;
  void advance_stream_time(Timestamp to) override;
  // Only fail_effect.
  void inject(const detail::Fault& fault) override;
  // Throws the error that stops the run, once.
  void settle();

  void read_new(const std::string& topic, const detail::TakeRecords& take) override;
  void read_all(const std::string& topic, const detail::TakeRecords& take) override;
  void entries(const std::string& store, const detail::TakeRecords& take) override;
  std::int64_t dropped() override;
  std::vector<std::string> drop_report() override;
  std::map<std::string, std::int64_t> effects(const std::string& name) override;
  bool query(int instance, bool reads,
             const std::function<void(detail::QuerySource&)>& ask) override;
  std::vector<Metric> metrics(int instance) override;

  std::optional<std::string> violation() override;
  Story story() override;

 private:
  using Entry = direct::TopicLog::Entry;

  // A step in few bytes, since the log has its records.
  struct Step {
    enum class Kind : std::uint8_t { produce, wall_clock, stream_time, fault, query, read };

    Kind kind = Kind::produce;
    std::uint32_t topic = 0;
    // A count of records, a time, an instance, or an index into faults_.
    std::int64_t number = 0;
    const Entry* first = nullptr;
    // It stands for this many like steps in a row, whose records follow each other.
    std::int64_t times = 1;
  };
  // Where a reader is in a topic, and how many records the topic had when it got there.
  struct Unread {
    direct::TopicLog::Reader reader;
    std::uint64_t records = 0;
  };

  void note(const Step& step);
  // Moves `step.first` past the records that it produces.
  DrivenTest::Action action_of(Step& step) const;
  bool is_visible(TopicId topic, const Entry& entry) const;
  // Moves `from` to the end, even if `take` throws.
  void read(TopicId topic, Unread& from, const detail::TakeRecords& take);
  // The error that has stopped the run, unless a fault was meant to.
  std::exception_ptr unexcused_error() const;

  std::shared_ptr<DirectDriver> run_again(const Story& story) const;
  // The first topic for which the other has other records.
  std::optional<std::string> first_difference(DirectDriver& other);
  void check_repeats(const Story& story, checkers::Judge& judge);

  Story::Application application_;
  direct::Run run_;
  StandInReplies replies_;
  std::vector<Step> steps_;
  std::size_t steps_taken_ = 0;
  std::vector<detail::Fault> faults_;
  // By TopicId.
  std::vector<Unread> unread_;
  std::int64_t null_keys_ = 0;
  bool has_thrown_ = false;
};

// Settled; or null if the topology or the options need a cluster. The record cache must be off
// explicitly. Throws what a driver on a cluster would.
std::shared_ptr<DirectDriver> try_direct_driver(const TopologyFactory& topology,
                                                const DriverOptions& options,
                                                StandIn stand_in = {});

}  // namespace weir::cluster
