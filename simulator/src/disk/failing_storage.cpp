#include "disk/disk.hpp"

#include <fmt/format.h>

#include <utility>

#include "weir/detail/fault.hpp"

namespace weir::disk {
namespace {

[[noreturn]] void throw_damaged(const std::string& name) {
  throw CorruptStorage(fmt::format("the database {} is damaged {}", name, detail::injected_mark));
}

class FailingStorage final : public Storage {
 public:
  FailingStorage(Disk& disk, std::function<bool()> fills_up, std::function<bool()> meets_damage)
      : storage_(disk.mount()),
        damaged_(disk.damaged),
        fills_up_(std::move(fills_up)),
        meets_damage_(std::move(meets_damage)) {}

  std::unique_ptr<Database> open(const std::string& name) override {
    if (damaged_.contains(name)) throw_damaged(name);
    return std::make_unique<FailingDatabase>(*this, name);
  }
  void remove(const std::string& name) override {
    storage_->remove(name);
    damaged_.erase(name);
  }
  std::vector<std::string> list() override { return storage_->list(); }
  std::string identity(const std::string& proposal) override {
    return storage_->identity(proposal);
  }

 private:
  class FailingDatabase final : public Database {
   public:
    FailingDatabase(FailingStorage& storage, const std::string& name)
        : storage_(storage), name_(name), database_(storage.storage_->open(name)) {}

    bool get(BytesView key, Bytes& value) override {
      storage_.require_undamaged(name_);
      return database_->get(key, value);
    }
    std::unique_ptr<Cursor> scan(BytesView from, BytesView to) override {
      storage_.require_undamaged(name_);
      return database_->scan(from, to);
    }
    void write(const WriteBatch& batch) override {
      storage_.require_space();
      database_->write(batch);
    }
    void sync() override { database_->sync(); }
    std::uint64_t approximate_bytes(BytesView from, BytesView to) override {
      return database_->approximate_bytes(from, to);
    }

   private:
    FailingStorage& storage_;
    std::string name_;
    std::unique_ptr<Database> database_;
  };

  void require_space() {
    full_ = full_ || fills_up_();
    if (full_)
      throw StorageError(fmt::format("no space left on the device {}", detail::injected_mark));
  }

  void require_undamaged(const std::string& name) {
    if (meets_damage_()) damaged_.insert(name);
    if (damaged_.contains(name)) throw_damaged(name);
  }

  std::unique_ptr<Storage> storage_;
  std::set<std::string>& damaged_;
  std::function<bool()> fills_up_;
  std::function<bool()> meets_damage_;
  bool full_ = false;
};

}  // namespace

std::unique_ptr<Storage> mount_with_faults(Disk& disk, std::function<bool()> fills_up,
                                           std::function<bool()> meets_damage) {
  return std::make_unique<FailingStorage>(disk, std::move(fills_up), std::move(meets_damage));
}

}  // namespace weir::disk
