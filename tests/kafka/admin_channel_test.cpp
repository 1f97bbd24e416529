#include "adapters/kafka/admin_channel.hpp"

#include <set>

#include "adapters/kafka/rdkafka/config.hpp"
#include "contract/log_fixture.hpp"
#include "kafka/kafka_world.hpp"

namespace weir::contract {
namespace {

class AdminClients : public LogFixture {
 protected:
  // The broker answers, and the answer is then taken for `error`.
  void ask(rd_kafka_admin_op_t operation, rd_kafka_resp_err_t error = RD_KAFKA_RESP_ERR_NO_ERROR) {
    const auto send = [&](rd_kafka_t* client, auto* options, auto* answers) {
      clients_.emplace(rd_kafka_name(client));
      (operation == RD_KAFKA_ADMIN_OP_DESCRIBECLUSTER
           ? rd_kafka_DescribeCluster
           : rd_kafka_ListConsumerGroups)(client, options, answers);
    };
    const auto read = [&](auto* /*answer*/) -> std::optional<kafka::AdminChannel::Failure> {
      if (error == RD_KAFKA_RESP_ERR_NO_ERROR) return std::nullopt;
      return kafka::AdminChannel::Failure{error, "made up"};
    };
    const Status status = channel_.request("ask", operation, send, read);
    if (error != RD_KAFKA_RESP_ERR_NO_ERROR) {
      EXPECT_EQ(status.outcome, Outcome::retry);
    }
  }

  std::set<std::string> clients_;
  kafka::AdminChannel channel_{
      kafka::admin_config(settings_for(test_brokers())),
      std::make_shared<kafka::LogSink>(nullptr, std::vector<std::string>())};
};

TEST_F(AdminClients, OneThatTimesOutIsReplacedThoughOtherRequestsSucceed) {
  for (int round = 0; round < 3; ++round) {
    ask(RD_KAFKA_ADMIN_OP_DESCRIBECLUSTER, RD_KAFKA_RESP_ERR__TIMED_OUT);
    ask(RD_KAFKA_ADMIN_OP_DESCRIBECLUSTER);
  }
  EXPECT_GT(clients_.size(), 1);
}

TEST_F(AdminClients, OneThatKeepsFailingAtOneKindOfRequestIsReplaced) {
  eventually("a second client", [&] {
    ask(RD_KAFKA_ADMIN_OP_LISTCONSUMERGROUPS, RD_KAFKA_RESP_ERR_LEADER_NOT_AVAILABLE);
    ask(RD_KAFKA_ADMIN_OP_DESCRIBECLUSTER);
    return clients_.size() > 1;
  });
}

}  // namespace
}  // namespace weir::contract
