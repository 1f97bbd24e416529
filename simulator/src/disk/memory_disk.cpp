#include <deque>
#include <map>
#include <ranges>
#include <vector>

#include "disk/disk.hpp"
#include "state/memory_database.hpp"

namespace weir::disk {
namespace {

// The operating system writes its cache back in the end, asked or not.
constexpr std::size_t max_unsynced_batches = 32;

// The batch that will put back what `batch` is about to change.
WriteBatch undo_of(const WriteBatch& batch, Database& database) {
  WriteBatch undo;
  for (const Mutation& change : batch) {
    if (change.kind == Mutation::Kind::erase_range) {
      for (const auto old = database.scan(change.key, change.operand); old->next();)
        undo.push_back({Mutation::Kind::put, Bytes(old->key()), Bytes(old->value())});
    } else {
      Mutation& back = undo.emplace_back(Mutation{.key = change.key});
      if (!database.get(change.key, back.operand)) back.kind = Mutation::Kind::erase;
    }
  }
  return undo;
}

struct Files {
  std::unique_ptr<Database> content = state::make_memory_database();
  // What undoes each batch since the last sync.
  std::deque<WriteBatch> unsynced;
  bool open = false;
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

  bool get(BytesView key, Bytes& value) override { return files_.content->get(key, value); }

  std::unique_ptr<Cursor> scan(BytesView from, BytesView to) override {
    return files_.content->scan(from, to);
  }

  void write(const WriteBatch& batch) override {
    if (platter_.cut) return;
    if (files_.unsynced.size() == max_unsynced_batches) files_.unsynced.pop_front();
    files_.unsynced.push_back(undo_of(batch, *files_.content));
    files_.content->write(batch);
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
        files.content->write(files.unsynced.back());
        files.unsynced.pop_back();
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
