// A production program that makes each call which the simulator answers. See real_calls.py.
#include <sys/random.h>
#include <sys/time.h>

#include <chrono>
#include <ctime>
#include <random>
#include <thread>
#include <weir/streams.hpp>

int main() {
  weir::StreamsBuilder builder;
  builder.stream<std::string, std::string>("in").to("out");
  timeval day{};
  gettimeofday(&day, nullptr);
  timespec exact{};
  clock_gettime(CLOCK_REALTIME, &exact);
  unsigned drawn = std::random_device()();
  std::this_thread::sleep_for(std::chrono::nanoseconds(1));
  const bool works = getrandom(&drawn, sizeof drawn, 0) > 0 && std::time(nullptr) > 0;
  return works && !builder.build().describe().empty() ? 0 : 1;
}
