#include <deque>
#include <map>
#include <optional>
#include <ranges>
#include <utility>
#include <vector>

#include "disk/disk.hpp"
#include "state/map_cursor.hpp"

namespace weir::disk {
namespace {

// The operating system writes its cache back in the end, asked or not.
constexpr std::size_t max_unsynced_batches = 32;

// The values that a batch replaced, in the order that it did so.
using Undo = std::vector<std::pair<Bytes, std::optional<Bytes>>>;

struct Files {
  state::MapCursor::Entries entries;
  std::deque<Undo> unsynced;
  bool open = false;

  void apply(const Mutation& mutation, Undo& undo) {
    auto entry = entries.lower_bound(mutation.key);
    if (mutation.kind == Mutation::Kind::erase_range) {
      for (; entry != entries.end() && entry->first < mutation.operand;
           entry = entries.erase(entry)) {
        undo.emplace_back(entry->first, std::move(entry->second));
      }
      return;
    }
    if (entry != entries.end() && entry->first == mutation.key) {
      undo.emplace_back(mutation.key, std::move(entry->second));
      entry = entries.erase(entry);
    } else {
      undo.emplace_back(mutation.key, std::nullopt);
    }
    if (mutation.kind == Mutation::Kind::put)
      entries.emplace_hint(entry, mutation.key, mutation.operand);
  }

  void lose_last_batch() {
    for (Undo& undo = unsynced.back(); !undo.empty(); undo.pop_back()) {
      auto& [key, value] = undo.back();
      if (value) {
        entries[key] = std::move(*value);
      } else {
        entries.erase(key);
      }
    }
    unsynced.pop_back();
  }
};

struct Platter {
  std::map<std::string, Files> databases;
  std::string identity;
  bool mounted = false;
  bool cut = false;
};

class MemoryDatabase final : public Database {
 public:
  MemoryDatabase(const Platter& platter, Files& files) : platter_(platter), files_(files) {
    files_.open = true;
  }
  ~MemoryDatabase() override { files_.open = false; }
  MemoryDatabase(const MemoryDatabase&) = delete;
  MemoryDatabase& operator=(const MemoryDatabase&) = delete;

  bool get(BytesView key, Bytes& value) override {
    const auto found = files_.entries.find(key);
    if (found != files_.entries.end()) value = found->second;
    return found != files_.entries.end();
  }

  std::unique_ptr<Cursor> scan(BytesView from, BytesView to) override {
    return std::make_unique<state::MapCursor>(files_.entries, from, to);
  }

  void write(const WriteBatch& batch) override {
    if (platter_.cut) return;
    if (files_.unsynced.size() == max_unsynced_batches) files_.unsynced.pop_front();
    Undo& undo = files_.unsynced.emplace_back();
    for (const Mutation& mutation : batch) files_.apply(mutation, undo);
  }

  void sync() override {
    if (!platter_.cut) files_.unsynced.clear();
  }

 private:
  const Platter& platter_;
  Files& files_;
};

class MemoryStorage final : public Storage {
 public:
  explicit MemoryStorage(Platter& platter) : platter_(platter) {
    if (platter.mounted) throw StorageError("the state directory is locked by another instance");
    platter_.mounted = true;
    platter_.cut = false;
  }
  ~MemoryStorage() override { platter_.mounted = false; }
  MemoryStorage(const MemoryStorage&) = delete;
  MemoryStorage& operator=(const MemoryStorage&) = delete;

  std::unique_ptr<Database> open(const std::string& name) override {
    require_closed(name);
    return std::make_unique<MemoryDatabase>(platter_, platter_.databases[name]);
  }

  void remove(const std::string& name) override {
    require_closed(name);
    if (!platter_.cut) platter_.databases.erase(name);
  }

  std::vector<std::string> list() override {
    const auto names = std::views::keys(platter_.databases);
    return {names.begin(), names.end()};
  }

  std::string identity(const std::string& proposal) override {
    if (platter_.identity.empty()) platter_.identity = proposal;
    return platter_.identity;
  }

 private:
  void require_closed(const std::string& name) const {
    const auto found = platter_.databases.find(name);
    if (found != platter_.databases.end() && found->second.open) {
      throw StorageError("database '" + name + "' is open already");
    }
  }

  Platter& platter_;
};

class MemoryDisk final : public Disk {
 public:
  std::unique_ptr<Storage> mount() override { return std::make_unique<MemoryStorage>(platter_); }
  void cut() override { platter_.cut = true; }

  void suffer(DiskFate fate, Random& random) override {
    if (fate == DiskFate::lost) platter_ = {};
    if (fate != DiskFate::unsynced_lost) return;
    for (auto& [name, files] : platter_.databases) {
      if (files.unsynced.empty()) continue;
      for (std::size_t lost = 1 + random.below(files.unsynced.size()); lost > 0; --lost) {
        files.lose_last_batch();
      }
      files.unsynced.clear();
    }
  }

 private:
  Platter platter_;
};

}  // namespace

std::unique_ptr<Disk> make_memory_disk() { return std::make_unique<MemoryDisk>(); }

}  // namespace weir::disk
