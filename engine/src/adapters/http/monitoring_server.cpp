#include <fmt/format.h>
#include <httplib.h>

#include <cerrno>
#include <system_error>
#include <thread>

#include "base/address.hpp"
#include "weir/monitoring.hpp"

namespace weir {
namespace {

// A scrape must not keep a probe waiting.
constexpr std::size_t serving_threads = 4;

void answer_probe(const Application& application, bool passes, httplib::Response& response) {
  response.status = passes ? 200 : 503;
  const bool hangs = !application.live() && application.state() != ApplicationState::failed;
  response.set_content(
      fmt::format("{}{}\n", to_string(application.state()), hangs ? ", and a thread hangs" : ""),
      "text/plain");
}

void add_routes(httplib::Server& server, const Application& application) {
  server.Get("/metrics", [&application](const httplib::Request&, httplib::Response& response) {
    response.set_content(prometheus_text(application.metrics()),
                         "text/plain; version=0.0.4; charset=utf-8");
  });
  server.Get("/health/live", [&application](const httplib::Request&, httplib::Response& response) {
    answer_probe(application, application.live(), response);
  });
  server.Get("/health/ready", [&application](const httplib::Request&, httplib::Response& response) {
    answer_probe(application,
                 application.live() && application.state() == ApplicationState::running, response);
  });
}

}  // namespace

struct MonitoringServer::Impl {
  httplib::Server server;
  std::string address;
  std::thread thread;
  std::atomic<bool> ended = false;
};

MonitoringServer::MonitoringServer(const Application& application, const std::string& address)
    : impl_(std::make_unique<Impl>()) {
  const std::optional<Address> wanted = parse_address(address);
  if (!wanted)
    throw ConfigError(fmt::format("'{}' is no address to serve HTTP on: give HOST:PORT", address));

  httplib::Server& server = impl_->server;
  add_routes(server, application);
  server.new_task_queue = [] { return new httplib::ThreadPool(serving_threads); };
  server.set_keep_alive_max_count(1);
  server.set_payload_max_length(0);
  // In place of SO_REUSEPORT, with which two instances would share a port unnoticed.
  server.set_socket_options([](auto socket) {
    const int on = 1;
    setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
  });

  errno = 0;
  int port = wanted->port;
  if (port == 0) {
    port = server.bind_to_any_port(wanted->host);
  } else if (!server.bind_to_port(wanted->host, port)) {
    port = -1;
  }
  if (port < 0) {
    throw Error(
        fmt::format("cannot serve HTTP on {}: {}", address,
                    errno == 0 ? "there is no such host" : std::generic_category().message(errno)));
  }
  impl_->address = fmt::format("{}:{}", address.substr(0, address.rfind(':')), port);
  impl_->thread = std::thread([&impl = *impl_] {
    impl.server.listen_after_bind();
    impl.ended = true;
  });
  // Until then, stop() would do nothing.
  while (!server.is_running() && !impl_->ended) std::this_thread::yield();
}

MonitoringServer::~MonitoringServer() {
  impl_->server.stop();
  impl_->thread.join();
}

std::string MonitoringServer::address() const { return impl_->address; }

}  // namespace weir
