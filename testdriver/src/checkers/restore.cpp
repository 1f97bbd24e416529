#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "checkers/checkers.hpp"
#include "checkers/evidence/store_content.hpp"

namespace weir::checkers {
namespace {

StoreContent without(const std::set<Bytes>& keys, StoreContent content) {
  for (const Bytes& key : keys) content.erase(key);
  return content;
}

// `which` names the copy of the store, such as "a standby of ". It is empty for the active one.
void compare_with_changelog(const Evidence& evidence, TaskId task, const state::StateStore& store,
                            std::initializer_list<Compaction> compactions, const std::string& kind,
                            std::string_view which, Findings& findings) {
  const std::set<Bytes> excused =
      evidence.excused_rows ? evidence.excused_rows(task, store.id()) : std::set<Bytes>();
  const StoreContent live = without(excused, content_of(store));
  for (const Compaction compaction : compactions) {
    const StoreContent rebuilt =
        without(excused, rebuild(evidence, task, store.id(), store.time(), compaction));
    const auto differs = first_difference(live, rebuilt, store.spec(), evidence.print);
    if (!differs) continue;
    findings.fail(Property::restore, kind,
                  fmt::format("{}store '{}' has {} for key {}, but its {}changelog gives {}", which,
                              store.spec().name, differs->first, differs->key,
                              compaction == Compaction::kept ? "compacted " : "", differs->second));
  }
}

// What a query would read there. Only the task's times tell which windows have expired, and a
// standby's can be older, so both sides are cut at the owner's.
void check_task_stores(const Evidence& evidence, const task::Task& owner,
                       const shared::TaskStores::Contents& registered, Findings& findings) {
  metrics::TaskMetrics uncounted(evidence.layout.graph());
  state::StoreSet copies(owner.id());
  task::open_stores(copies, evidence.layout, {*registered.state, uncounted}, state::Access::read);
  copies.committed.load(registered.standby ? std::vector{owner.metadata(0)} : registered.metadata);
  for (const auto& copy : copies.stores) {
    if (!copy->spec().logged) continue;
    copy->start();
    compare_with_changelog(evidence, owner.id(), *copy, {Compaction::undone},
                           registered.standby ? "standby" : "queries",
                           registered.standby ? "a standby of " : "the committed copy of ",
                           findings);
  }
}

// Each key's last value in each partition that has it: which of those wins is a matter of timing.
using Candidates = std::map<Bytes, std::map<std::int32_t, std::optional<Bytes>>>;

Candidates last_values(const broker::Topic& topic, const NodeSpec& source, const StoreSpec& store) {
  operators::Coder key(store.key);
  operators::Coder value(store.value);
  operators::Coder read_key(source.key);
  operators::Coder read_value(source.value);
  Candidates candidates;
  for (const broker::Partition& log : topic.partitions) {
    for (const broker::LogEntry& entry : log.committed()) {
      const Record& record = entry.record;
      retrying<RetryableError>([&] {
        const void* typed_key = nullptr;
        const void* typed_value = nullptr;
        try {
          typed_key = read_key.decode(record.key, {source.topic, true, record.headers});
          typed_value = read_value.decode(record.value, {source.topic, false, record.headers});
        } catch (const RetryableError&) {
          throw;
        } catch (const std::exception&) {
          return;  // It was skipped, or no instance would be running.
        }
        if (const auto bytes = key.encode(typed_key))
          candidates[Bytes(*bytes)][log.name().partition] = value.encode(typed_value);
      });
    }
  }
  return candidates;
}

void check_global_table(const Evidence& evidence, const NodeSpec& source,
                        const state::StateStore& store, Findings& findings) {
  const StoreSpec& spec = store.spec();
  Candidates candidates =
      last_values(*evidence.brokers.topics.latest(spec.global_topic), source, spec);
  const StoreContent live = content_of(store);
  for (const auto& [key, row] : live) candidates.try_emplace(key);
  // A serde that reads the clock or draws a nonce makes other bytes each time.
  const bool bytes_vary =
      std::ranges::count(evidence.journal.system_uses, journal::SystemUse::Place::global_store,
                         &journal::SystemUse::place) > 0;
  for (const auto& [key, by_partition] : candidates) {
    const std::optional<Bytes> value = live.contains(key) ? live.at(key).value : std::nullopt;
    const auto fits = [&](const auto& last) {
      return last.second == value || (bytes_vary && last.second && value);
    };
    if (std::ranges::any_of(by_partition, fits)) continue;
    findings.fail(Property::restore, "global",
                  fmt::format("global store '{}' has {} for key {}, which is not its last value in "
                              "topic '{}'",
                              spec.name, evidence.print(value, spec.value->format()),
                              evidence.print(key, spec.key->format()), spec.global_topic));
  }
}

}  // namespace

void check_restore(const Evidence& evidence, Findings& findings) {
  for (const task::Task* task : evidence.running) {
    for (const auto& store : task->stores()) {
      if (!store->spec().logged) continue;
      compare_with_changelog(evidence, task->id(), *store, {Compaction::undone, Compaction::kept},
                             "content", "", findings);
    }
    for (const shared::StoreRegistry* store_registry : evidence.store_registries) {
      const auto registered = store_registry->at(task->id()).lock();
      if (registered->standby || registered->epoch)
        check_task_stores(evidence, *task, *registered, findings);
    }
  }
  for (const NodeSpec& node : evidence.layout.graph().nodes) {
    if (!node.global || node.kind != NodeKind::table) continue;
    for (const restore::GlobalStores* globals : evidence.globals) {
      if (!globals->ready()) continue;
      check_global_table(evidence, evidence.layout.graph().nodes[node.parents.front()],
                         globals->rows(node.stores.front()), findings);
    }
  }
}

}  // namespace weir::checkers
