#include "disk/filling_storage.hpp"

#include <fmt/format.h>

#include <utility>

#include "kernel/fault.hpp"

namespace weir::sim {
namespace {

class FillingStorage final : public Storage {
 public:
  FillingStorage(std::unique_ptr<Storage> storage, std::function<bool()> fills_up)
      : storage_(std::move(storage)), fills_up_(std::move(fills_up)) {}

  std::unique_ptr<Database> open(const std::string& name) override {
    return std::make_unique<FillingDatabase>(*this, storage_->open(name));
  }
  void remove(const std::string& name) override { storage_->remove(name); }
  std::vector<std::string> list() override { return storage_->list(); }
  std::string identity(const std::string& proposal) override {
    return storage_->identity(proposal);
  }

 private:
  class FillingDatabase final : public Database {
   public:
    FillingDatabase(FillingStorage& storage, std::unique_ptr<Database> database)
        : storage_(storage), database_(std::move(database)) {}

    bool get(BytesView key, Bytes& value) override { return database_->get(key, value); }
    std::unique_ptr<Cursor> scan(BytesView from, BytesView to) override {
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
    FillingStorage& storage_;
    std::unique_ptr<Database> database_;
  };

  void require_space() {
    full_ = full_ || fills_up_();
    if (full_) throw StorageError(fmt::format("no space left on the device {}", injected_mark));
  }

  std::unique_ptr<Storage> storage_;
  std::function<bool()> fills_up_;
  bool full_ = false;
};

}  // namespace

std::unique_ptr<Storage> with_limited_space(std::unique_ptr<Storage> storage,
                                            std::function<bool()> fills_up) {
  return std::make_unique<FillingStorage>(std::move(storage), std::move(fills_up));
}

}  // namespace weir::sim
