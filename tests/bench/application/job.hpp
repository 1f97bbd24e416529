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
//   processing   the first function on bench.input has been called
//   processed    it has been called bench.calls times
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

// Counts the calls of a function, on one thread, and announces the first and the last.
class Countdown {
 public:
  explicit Countdown(const Job& job) : all_(std::stoll(job.at("bench.calls"))) {}

  void count() {
    if (++calls_ == 1 && all_ > 0) announce("processing");
    if (calls_ == all_) announce("processed");
  }

 private:
  std::int64_t all_;
  std::int64_t calls_ = 0;
};

Job read_job();
// On the topics "in", "table" and "out". Its Countdown announces nothing.
Job job_without_broker(const std::string& workload);
// `run` gets a thread of its own, and must return after `stop`. Its exceptions end the process.
void run_until_told(const std::function<void()>& run, const std::function<void()>& stop);

}  // namespace weir::bench
