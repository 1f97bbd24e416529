// The process's limit on open files, and the databases' part of it.
#pragma once

#include <cstddef>
#include <string>

namespace weir::rocks {

// Raises the soft limit to the hard one, as the JVM does. The usual 1,024 is there only for
// select(), which neither Weir nor its libraries call.
void raise_open_file_limit();

// RocksDB's max_open_files for each database. It changes only as their number doubles.
int open_files_each(std::size_t databases);
// Throws StorageError if that many could not stay open even with no table file.
void require_open_files_for(std::size_t databases);
// Names the limit, and how to raise it.
std::string open_file_advice();

}  // namespace weir::rocks
