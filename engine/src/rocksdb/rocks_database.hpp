#pragma once

#include <rocksdb/options.h>

#include <functional>
#include <memory>
#include <string>

#include "ports/storage.hpp"

namespace weir::rocks {

// Databases opened with copies of one result share its block cache and its budget for memtables.
rocksdb::Options make_shared_options();

// `on_close` runs once the database has let go of its files.
std::unique_ptr<Database> open_database(const rocksdb::Options& options, const std::string& path,
                                        std::function<void()> on_close);

}  // namespace weir::rocks
