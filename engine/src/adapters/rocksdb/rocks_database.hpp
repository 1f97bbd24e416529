#pragma once

#include <functional>
#include <memory>
#include <string>

#include "adapters/rocksdb/memory_budget.hpp"
#include "ports/storage.hpp"

namespace weir::rocks {

// `on_close` runs once the database has let go of its files.
std::unique_ptr<Database> open_database(MemoryBudget& budget, const std::string& path,
                                        std::function<void()> on_close);

}  // namespace weir::rocks
