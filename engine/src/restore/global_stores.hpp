#pragma once

#include <memory>
#include <string>
#include <vector>

#include "restore/global_store.hpp"

namespace weir::restore {

// All of an instance's global stores. They share one database and one consumer.
class GlobalStores {
 public:
  GlobalStores(const Layout& layout, const Ports& ports, const std::string& client_name,
               const config::Settings& settings, const shared::StoreRegistry& store_registry);

  Progress step();
  void follow(const TopicStates& topics);
  bool ready() const;
  // By the steady clock, when a failed record is tried again; `never` if there is none.
  Timestamp retry_at() const;
  // retry_at(), or sooner to log what a store waits for.
  Timestamp deadline() const;
  const shared::TaskStores& task_stores(StoreId store) const { return find(store).task_stores(); }
  // Lock task_stores() first. Throws RetryableError while the store is being built.
  state::RowStore& rows(StoreId store) const;

 private:
  const GlobalStore& find(StoreId store) const;

  Ports ports_;
  std::unique_ptr<Database> database_;
  std::unique_ptr<Consumer> consumer_;
  std::vector<std::unique_ptr<GlobalStore>> stores_;
  std::size_t next_turn_ = 0;
};

// The real world, as one task reads it. The observer hears each answer.
class ObservedOutside final : public operators::Outside {
 public:
  ObservedOutside(TaskId task, const GlobalStores& globals, const Ports& ports)
      : task_(task), globals_(globals), ports_(ports) {}

  Timestamp wall_clock() override;
  std::optional<detail::StoredRow> global_row(StoreId store, BytesView key) override;
  std::vector<detail::StoredRow> global_rows(StoreId store, const detail::RowQuery& query,
                                             detail::ScanCursor& cursor) override;
  std::any call(const detail::EffectCall& effect) override {
    return ports_.effects.call(task_, effect);
  }

 private:
  TaskId task_;
  const GlobalStores& globals_;
  Ports ports_;
};

}  // namespace weir::restore
