// The word count, with its store served over HTTP. Ask any instance: it finds the one that knows.
//
//   weir-word-count-server bootstrap.servers=127.0.0.1:9092 application.id=words
//       application.server=127.0.0.1:8081 state.dir=one num.standby.replicas=1
//
//   GET /counts/WORD      {"word": "be", "count": 2, "stale": false, "from": "127.0.0.1:8082"}
//   GET /counts?prefix=b  {"be": 2, "bear": 1}
#include <httplib.h>

#include <cstdio>
#include <nlohmann/json.hpp>
#include <thread>
#include <weir/application.hpp>

#include "word_count.hpp"

namespace {

using nlohmann::json;

class Counts {
 public:
  Counts(weir::Queries queries, std::string self)
      : queries_(std::move(queries)), self_(std::move(self)) {}

  // Asks the owner, and if that cannot answer, its standbys.
  json find(const std::string& word) const {
    const weir::StoreLocation location = store({}).locate(word);
    return ask(location, {{"word", word}});
  }

  json find_by_prefix(const std::string& prefix) const {
    json all = json::object();
    for (const weir::StoreLocation& location : store({}).locate())
      all.update(
          ask(location, {{"prefix", prefix}, {"partition", std::to_string(location.partition)}}));
    return all;
  }

  // What this instance knows by itself. It asks nobody, so no request can go round in circles.
  json answer(const httplib::Params& question) const {
    const auto value = [&](const char* name) {
      const auto found = question.find(name);
      return found == question.end() ? "" : found->second;
    };
    const bool stale = question.contains("stale");
    if (question.contains("word")) {
      return {{"word", value("word")},
              {"count", store({.stale = stale}).get(value("word")).value_or(0)},
              {"stale", stale},
              {"from", self_}};
    }
    json counts = json::object();
    for (const auto& [word, count] :
         store({stale, std::stoi(value("partition"))}).prefix(value("prefix")))
      counts[word] = count;
    return counts;
  }

 private:
  weir::KeyValueView<std::string, std::int64_t> store(const weir::QueryOptions& options) const {
    return queries_.key_value<std::string, std::int64_t>("counts", options);
  }

  json ask(const weir::StoreLocation& location, httplib::Params question) const {
    if (const auto fresh = location.owner ? ask_one(*location.owner, question) : std::nullopt)
      return *fresh;
    question.emplace("stale", "");
    for (const std::string& standby : location.standbys) {
      if (const auto stale = ask_one(standby, question)) return *stale;
    }
    throw weir::StoreUnavailable(weir::StoreUnavailable::Reason::restoring,
                                 "no instance can answer just now");
  }

  std::optional<json> ask_one(const std::string& instance, const httplib::Params& question) const
      try {
    if (instance == self_) return answer(question);
    httplib::Client client("http://" + instance);
    client.set_connection_timeout(1);
    client.set_read_timeout(3);
    const httplib::Result reply = client.Get("/local", question, {});
    if (!reply || reply->status != 200) return std::nullopt;
    return json::parse(reply->body);
  } catch (const weir::StoreUnavailable&) {
    return std::nullopt;
  }

  weir::Queries queries_;
  std::string self_;
};

template <class Answer>
void serve(httplib::Server& server, const std::string& route, Answer answer) {
  server.Get(route, [answer](const httplib::Request& request, httplib::Response& response) {
    json body;
    try {
      body = answer(request);
    } catch (const std::exception& error) {
      response.status = dynamic_cast<const weir::StoreUnavailable*>(&error) != nullptr ? 503 : 400;
      body = {{"error", error.what()}};
    }
    response.set_content(body.dump(-1, ' ', false, json::error_handler_t::replace) + "\n",
                         "application/json");
  });
}

void run(const weir::Config& config) {
  if (!config.properties().contains("application.server"))
    throw weir::ConfigError("give the address to serve on as application.server=HOST:PORT");
  const std::string self = config.properties().at("application.server");
  weir::Application application(examples::word_count(), config);
  const Counts counts(application.queries(), self);

  httplib::Server server;
  serve(server, "/counts/([^/]+)",
        [&](const auto& request) { return counts.find(request.matches[1]); });
  serve(server, "/counts", [&](const auto& request) {
    return counts.find_by_prefix(request.get_param_value("prefix"));
  });
  serve(server, "/local", [&](const auto& request) { return counts.answer(request.params); });
  const std::size_t colon = self.rfind(':');
  if (!server.bind_to_port(self.substr(0, colon), std::stoi(self.substr(colon + 1))))
    throw weir::Error("cannot serve on " + self);

  const std::jthread serving([&](const std::stop_token& stop) {
    const std::stop_callback stop_serving(stop, [&] { server.stop(); });
    server.listen_after_bind();
  });
  while (!server.is_running()) std::this_thread::yield();
  application.run_until_signalled();
}

}  // namespace

int main(int argc, char** argv) {
  try {
    weir::Config config;
    for (const std::string setting : std::span(argv + 1, argv + argc)) {
      const std::size_t equals = setting.find('=');
      if (equals == std::string::npos) throw weir::ConfigError("each argument must be NAME=VALUE");
      config.set(setting.substr(0, equals), setting.substr(equals + 1));
    }
    run(config);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "error: %s\n", error.what());
    return 1;
  }
}
