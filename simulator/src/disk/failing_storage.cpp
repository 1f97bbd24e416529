#include "disk/disk.hpp"

#include <fmt/format.h>

#include "weir/detail/fault.hpp"

namespace weir::disk {
namespace {

[[noreturn]] void throw_damaged(const std::string& name) {
  throw CorruptStorage(fmt::format("the database {} is damaged {}", name, detail::injected_mark));
}

class FailingStorage final : public Storage {
 public:
  FailingStorage(Disk& disk, client::FaultSource& faults, const bool& stepping)
      : storage_(disk.mount()), damaged_(disk.damaged), faults_(faults), stepping_(stepping) {}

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
    full_ = full_ || faults_.trigger(detail::FaultKind::fill_disk, std::nullopt);
    if (full_)
      throw StorageError(fmt::format("no space left on the device {}", detail::injected_mark));
  }

  void require_undamaged(const std::string& name) {
    if (stepping_ && faults_.trigger(detail::FaultKind::damage_disk, std::nullopt))
      damaged_.insert(name);
    if (damaged_.contains(name)) throw_damaged(name);
  }

  std::unique_ptr<Storage> storage_;
  std::set<std::string>& damaged_;
  client::FaultSource& faults_;
  const bool& stepping_;
  bool full_ = false;
};

}  // namespace

std::unique_ptr<Storage> mount_with_faults(Disk& disk, client::FaultSource& faults,
                                           const bool& stepping) {
  return std::make_unique<FailingStorage>(disk, faults, stepping);
}

}  // namespace weir::disk
