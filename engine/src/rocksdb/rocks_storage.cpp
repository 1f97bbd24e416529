#include "rocksdb/rocks_storage.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <set>
#include <system_error>
#include <utility>

#include "rocksdb/directory_lock.hpp"
#include "rocksdb/rocks_database.hpp"

namespace weir {
namespace rocks {
namespace {

namespace fs = std::filesystem;

void check(const std::error_code& error, std::string_view action, const fs::path& path) {
  if (!error) return;
  throw StorageError(fmt::format("cannot {} {}: {}", action, path.string(), error.message()));
}

// Names with a leading dot are kept for the directory's own files.
bool is_database_name(std::string_view name) {
  constexpr std::string_view forbidden("/\0", 2);
  return !name.empty() && !name.starts_with('.') &&
         name.find_first_of(forbidden) == std::string_view::npos;
}

// A folder that holds anything else, or cannot be read, is not ours: lost+found, for one.
bool holds_database(const fs::path& folder) {
  std::error_code unreadable;
  return fs::exists(folder / "LOCK", unreadable) || fs::exists(folder / "CURRENT", unreadable);
}

class RocksStorage final : public Storage {
 public:
  explicit RocksStorage(fs::path directory)
      : directory_(std::move(directory)), lock_(directory_), options_(make_shared_options()) {
    empty_trash();
  }

  std::unique_ptr<Database> open(const std::string& name) override {
    auto database = open_database(options_, path_of_closed(name, "open").string(),
                                  [this, name] { open_names_.erase(name); });
    open_names_.insert(name);
    return database;
  }

  void remove(const std::string& name) override {
    const fs::path path = path_of_closed(name, "remove");
    empty_trash();
    // Renaming is atomic, so a crash cannot leave part of a database to pass for the whole.
    std::error_code error;
    fs::rename(path, trash(), error);
    if (error == std::errc::no_such_file_or_directory) return;
    check(error, "remove the database", path);
    empty_trash();
  }

  std::vector<std::string> list() override {
    std::vector<std::string> names;
    std::error_code error;
    for (fs::directory_iterator entry(directory_, error), end; !error && entry != end;
         entry.increment(error)) {
      std::string name = entry->path().filename().string();
      if (is_database_name(name) && holds_database(entry->path())) names.push_back(std::move(name));
    }
    check(error, "list the state directory", directory_);
    std::ranges::sort(names);
    return names;
  }

 private:
  fs::path path_of_closed(const std::string& name, std::string_view action) const {
    if (!is_database_name(name)) {
      throw StorageError(fmt::format(
          "cannot {} the database '{}': a name must not be empty, start with '.' or contain '/'",
          action, name));
    }
    if (open_names_.contains(name)) {
      throw StorageError(fmt::format("cannot {} the database '{}': it is open", action, name));
    }
    return directory_ / name;
  }

  fs::path trash() const { return directory_ / ".trash"; }

  void empty_trash() const {
    std::error_code error;
    fs::remove_all(trash(), error);
    check(error, "delete", trash());
  }

  const fs::path directory_;
  const DirectoryLock lock_;
  const rocksdb::Options options_;
  std::set<std::string> open_names_;
};

}  // namespace
}  // namespace rocks

std::unique_ptr<Storage> open_rocks_storage(const std::string& directory) {
  std::error_code error;
  std::filesystem::create_directories(directory, error);
  rocks::check(error, "create the state directory", directory);
  return std::make_unique<rocks::RocksStorage>(directory);
}

}  // namespace weir
