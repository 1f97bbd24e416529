// How the harness talks to a program that it measures on Kafka.
//
// A line of standard input starts a job. It holds NAME=VALUE settings, separated by tabs; those
// that start with "bench." describe the work. The next line stops the job, and so does the input's
// end, so that the program cannot outlive the harness. Standard output has an event on each line:
//
//   pid N        first of all, since the program may run under a profiler
//   restoring    a store's restore has begun
//   restored N   it has ended, after so many records
//   running      all tasks run
//   processed    the topology's last function has been called bench.calls times
//   stopped
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <string_view>

namespace weir::bench {

using Job = std::map<std::string, std::string>;

void announce(std::string_view event);

// Counts the calls of a function, on one thread, and announces the last.
class Countdown {
 public:
  explicit Countdown(const Job& job) : left_(std::stoll(job.at("bench.calls"))) {}

  void count() {
    if (--left_ == 0) announce("processed");
  }

 private:
  std::int64_t left_;
};

Job read_job();
// `run` gets a thread of its own, and must return after `stop`. Its exceptions end the process.
void run_until_told(const std::function<void()>& run, const std::function<void()>& stop);

}  // namespace weir::bench
