#include "adapters/kafka/rdkafka/waker.hpp"

#include <poll.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <limits>
#include <system_error>

#include "weir/errors.hpp"

namespace weir::kafka {
namespace {

constexpr eventfd_t one_event = 1;

}  // namespace

Waker::Waker() : event_fd_(::eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)) {
  if (event_fd_ < 0) {
    throw Error("cannot create an eventfd: " + std::generic_category().message(errno));
  }
}

Waker::~Waker() { ::close(event_fd_); }

void Waker::wait(Duration timeout) const {
  pollfd watched{.fd = event_fd_, .events = POLLIN};
  const auto limit = std::clamp<Duration::rep>(timeout.count(), 0, std::numeric_limits<int>::max());
  if (::poll(&watched, 1, static_cast<int>(limit)) > 0) {
    eventfd_t events = 0;
    ::eventfd_read(event_fd_, &events);
  }
}

void Waker::wake() const {
  const int interrupted_errno = errno;
  // This fails only when the counter is full, which wakes the sleeper too.
  [[maybe_unused]] const auto written = ::write(event_fd_, &one_event, sizeof one_event);
  errno = interrupted_errno;
}

void Waker::watch(rd_kafka_queue_t* queue) const {
  rd_kafka_queue_io_event_enable(queue, event_fd_, &one_event, sizeof one_event);
}

void Waker::unwatch(rd_kafka_queue_t* queue) {
  rd_kafka_queue_io_event_enable(queue, -1, nullptr, 0);
}

}  // namespace weir::kafka
