#include <cstdlib>
#include <filesystem>
#include <system_error>

#include "adapters/rocksdb/rocks_storage.hpp"
#include "disk/disk.hpp"

namespace weir::disk {
namespace {

class RocksDisk final : public Disk {
 public:
  RocksDisk() : root_(std::filesystem::temp_directory_path() / "weir-disk-XXXXXX") {
    if (mkdtemp(root_.data()) == nullptr)
      throw StorageError("cannot create the directory " + root_);
  }
  ~RocksDisk() override {
    std::error_code ignored;
    std::filesystem::remove_all(root_, ignored);
  }
  RocksDisk(const RocksDisk&) = delete;
  RocksDisk& operator=(const RocksDisk&) = delete;

  std::unique_ptr<Storage> mount() override { return rocks::open_rocks_storage(root_ + "/state"); }

  void suffer(DiskFate fate, Random& /*random*/) override {
    if (fate == DiskFate::lost) std::filesystem::remove_all(root_ + "/state");
  }

 private:
  std::string root_;
};

}  // namespace

std::unique_ptr<Disk> make_rocks_disk() { return std::make_unique<RocksDisk>(); }

}  // namespace weir::disk
