#pragma once

#include "adapters/kafka/rdkafka/handles.hpp"

namespace weir::kafka {

// Closes a group's consumer, and answers its rebalance events until `give_up` says so. Returns
// whether it has left. From then on `events` forwards to `closing_events`.
//
// The first answer after the close lets the group terminate, and rd_kafka_assign() can then wait
// for ever (librdkafka issue 4884). So events that were waiting are answered before the close.
template <class GiveUp>
bool leave_group(rd_kafka_t* client, rd_kafka_queue_t* events, rd_kafka_queue_t* closing_events,
                 const GiveUp& give_up) {
  const auto is_rebalance = [](const EventPtr& event) {
    return event && rd_kafka_event_type(event.get()) == RD_KAFKA_EVENT_REBALANCE;
  };
  while (const EventPtr event{rd_kafka_queue_poll(events, 0)}) {
    if (!is_rebalance(event)) continue;
    // An assignment wants a list, even an empty one, and a revocation wants none.
    const PartitionListPtr empty(rd_kafka_topic_partition_list_new(0));
    const bool assigns = rd_kafka_event_error(event.get()) == RD_KAFKA_RESP_ERR__ASSIGN_PARTITIONS;
    rd_kafka_assign(client, assigns ? empty.get() : nullptr);
  }

  // This fails only after a fatal error, which has ended the membership anyway.
  const ErrorPtr error(rd_kafka_consumer_close_queue(client, closing_events));
  // The end of a close raises no event, so it has to be looked for.
  constexpr int look_interval_ms = 5;
  for (bool answered = false; !error && rd_kafka_consumer_closed(client) == 0;) {
    if (give_up()) return false;
    if (!is_rebalance(EventPtr(rd_kafka_queue_poll(events, look_interval_ms))) || answered)
      continue;
    rd_kafka_assign(client, nullptr);
    answered = true;
  }
  return true;
}

}  // namespace weir::kafka
