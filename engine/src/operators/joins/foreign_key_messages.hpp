// What the two sides of a foreign-key join send each other, in Kafka Streams' layouts.
#pragma once

#include <cstdint>
#include <optional>

#include "weir/types.hpp"

namespace weir::operators {

// From a row of the left table to the task that has its foreign key.
struct Subscription {
  enum class Request : std::uint8_t {
    unsubscribe,
    unsubscribe_and_reply_null,
    subscribe_and_reply,
    subscribe_and_reply_if_found,
  };

  Request request = Request::unsubscribe;
  // The hash of the left row's value; none if the row was deleted.
  std::optional<Bytes> hash;
  Bytes primary_key;
  // Where the reply is to go. Old releases of Kafka Streams do not say.
  std::optional<std::int32_t> primary_partition;

  bool subscribes() const { return request >= Request::subscribe_and_reply; }

  Bytes encode() const;
  static Subscription decode(BytesView bytes);
};

struct SubscriptionReply {
  // The hash from the subscription.
  std::optional<Bytes> hash;
  std::optional<Bytes> foreign_value;
  // The partition to send the reply to. It is not serialized.
  std::int32_t partition = 0;

  Bytes encode() const;
  static SubscriptionReply decode(BytesView bytes);
};

std::optional<Bytes> hash_of_row(std::optional<BytesView> value);
// The keys of a foreign key's subscriptions, in their store, are this and then the primary key.
Bytes subscribers_prefix(BytesView foreign_key);

}  // namespace weir::operators
