// Outside stores for the examples' tests.
#pragma once

#include <unistd.h>

#include <filesystem>
#include <set>
#include <string>

#include "consumers/loops.hpp"
#include "consumers/sqlite.hpp"

namespace weir::examples {

using Payments = std::multiset<std::string>;

class MemoryLedger : public Ledger {
 public:
  void book(const std::string& payment) override { booked.insert(payment); }
  void book_once(const std::string& key, const std::string& payment) override {
    if (keys_.contains(key)) return;
    book(payment);
    keys_.insert(key);
  }

  Payments booked;

 private:
  std::set<std::string> keys_;
};

class DatabaseFile {
 public:
  DatabaseFile() { std::filesystem::remove(path_); }
  ~DatabaseFile() {
    std::error_code ignored;
    std::filesystem::remove(path_, ignored);
  }
  DatabaseFile(const DatabaseFile&) = delete;
  DatabaseFile& operator=(const DatabaseFile&) = delete;

  const std::string& path() const { return path_; }
  Payments booked() const {
    const auto rows =
        Sqlite(path_).run("SELECT payment FROM bookings").value_or(std::vector<std::string>());
    return {rows.begin(), rows.end()};
  }

 private:
  // In memory where there is such a folder, since each commit syncs the file.
  static std::filesystem::path folder() {
    return access("/dev/shm", W_OK) == 0 ? "/dev/shm" : std::filesystem::temp_directory_path();
  }

  std::string path_ = folder() / ("weir-ledger-" + std::to_string(getpid()) + ".db");
};

}  // namespace weir::examples
