#include "adapters/rocksdb/rocks_storage.hpp"
#include "contract/scratch_directory.hpp"
#include "contract/storage_world.hpp"

namespace weir::contract {
namespace {

class RocksWorld final : public StorageWorld {
 public:
  std::unique_ptr<Storage> open() override { return rocks::open_rocks_storage(directory_.path()); }

 private:
  ScratchDirectory directory_;
};

}  // namespace

std::unique_ptr<StorageWorld> make_storage_world() { return std::make_unique<RocksWorld>(); }

}  // namespace weir::contract
