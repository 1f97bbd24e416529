#pragma once

#include <string>
#include <vector>

#include "queries/shelf.hpp"
#include "runtime/board.hpp"
#include "state/row_store.hpp"
#include "weir/detail/query.hpp"

namespace weir {

// Answers queries on any thread. It reads the tasks' databases, which hold only committed data,
// through stores of its own that have no cache and no writes in hand.
class QueryDesk final : public detail::QuerySource {
 public:
  QueryDesk(const Layout& layout, const Shelves& shelves, Board& board, Clock& clock,
            std::string instance_name)
      : layout_(layout),
        shelves_(shelves),
        board_(board),
        clock_(clock),
        instance_name_(std::move(instance_name)) {}

  void read(const detail::Query& query, const Found& found) override;
  std::vector<StoreLocation> locate(const detail::Query& query) override;

 private:
  // A query, in the topology's terms.
  struct Target {
    StoreId store = 0;
    bool global = false;
    std::vector<TaskId> tasks;
    detail::RowQuery rows;
  };

  StoreId find_store(const detail::Query& query) const;
  Target target_of(const detail::Query& query) const;
  StoreLocation location_of(TaskId task, const Plan* plan) const;
  void leave_out_others(Target& target, const detail::Query& query) const;
  void read_task(TaskId task, const Target& target, const detail::Query& query,
                 std::vector<detail::StoredRow>& rows);
  // Throws StoreUnavailable unless the shelf may answer.
  void admit(TaskId task, const Target& target, const Shelf::Contents& shelved, bool stale);

  const Layout& layout_;
  const Shelves& shelves_;
  Board& board_;
  Clock& clock_;
  std::string instance_name_;
};

}  // namespace weir
