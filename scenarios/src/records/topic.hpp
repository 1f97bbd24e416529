#pragma once

#include <cstdint>
#include <optional>

#include "ports/log.hpp"
#include "weir/format.hpp"
#include "weir/input.hpp"

namespace weir::records {

struct RecordFormat {
  Format key;
  Format value;
};

struct ScenarioTopic {
  std::int32_t partitions = 1;
  // How this topic's bytes are shown: what the file says, or else the topology's serdes.
  RecordFormat format;
  // What the file said, so that it can be written again.
  std::optional<Encoding> declared_key;
  std::optional<Encoding> declared_value;
  ProducerKind producer = ProducerKind::java;
  TopicConfig config;

  // The format of a topic that has no serdes.
  RecordFormat declared_or_text() const {
    return {{declared_key.value_or(Encoding::string)}, {declared_value.value_or(Encoding::string)}};
  }
};

}  // namespace weir::records
