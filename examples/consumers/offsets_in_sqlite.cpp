#include "consumers/offsets_in_sqlite.hpp"

#include "consumers/sqlite.hpp"

namespace weir::examples {

using namespace std::chrono_literals;

void keep_offsets_in_sqlite(plain::Process& process, const std::string& file, const Source& from) {
  const plain::Outside<Sqlite> database = process.open<Sqlite>(file);
  // Not SQLite's own busy handler, which would wait on the system's clock.
  const auto run = [&](const std::string& sql, const std::vector<Sqlite::Value>& values = {}) {
    for (;; process.sleep(250ms)) {
      if (auto rows = database->run(sql, values)) return *std::move(rows);
    }
  };
  const auto stored_offset = [&](const TopicPartition& source) -> std::optional<Offset> {
    const auto rows = run("SELECT next FROM offsets WHERE topic = ? AND part = ?",
                          {source.topic, source.partition});
    return rows.empty() ? std::nullopt : std::optional<Offset>(std::stoll(rows.front()));
  };
  run("CREATE TABLE IF NOT EXISTS bookings (payment TEXT)");
  run("CREATE TABLE IF NOT EXISTS offsets (topic TEXT, part INT, next INT, PRIMARY KEY (topic, "
      "part))");

  plain::Consumer consumer(process, from.properties(false));
  const auto seek_to_stored = [&](const plain::Partitions& partitions) {
    for (const TopicPartition& partition : partitions) {
      const std::optional<Offset> stored = stored_offset(partition);
      stored ? consumer.seek(partition, *stored) : consumer.seek_to_beginning({partition});
    }
  };
  consumer.subscribe({from.topic}, {.on_assigned = seek_to_stored});

  while (!process.stopping()) {
    const std::vector<plain::Message> batch = consumer.poll(100ms);
    if (batch.empty()) continue;
    run("BEGIN IMMEDIATE");
    for (const plain::Message& message : batch) {
      // The seek is not enough: a member that was frozen wakes with a batch that its heir has too.
      if (message.offset < stored_offset(message.topic_partition()).value_or(0)) continue;
      run("INSERT INTO bookings VALUES (?)", {message.value.value_or("")});
      run("REPLACE INTO offsets VALUES (?, ?, ?)",
          {message.topic, message.partition, message.offset + 1});
    }
    run("COMMIT");
  }
  consumer.close();
}

}  // namespace weir::examples
