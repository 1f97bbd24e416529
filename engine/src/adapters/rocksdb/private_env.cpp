#include "adapters/rocksdb/private_env.hpp"

#include <rocksdb/file_system.h>

#include <string>

#include "base/private_files.hpp"

namespace weir::rocks {
namespace {

// RocksDB has no setting for file modes. Until a new file's mode is changed, the private state
// directory protects it.
class PrivateFileSystem final : public rocksdb::FileSystemWrapper {
  using Outcome = rocksdb::IOStatus;
  using Options = rocksdb::IOOptions;
  using Debug = rocksdb::IODebugContext;

 public:
  PrivateFileSystem() : FileSystemWrapper(rocksdb::FileSystem::Default()) {}

  const char* Name() const override { return "WeirPrivateFileSystem"; }

  Outcome NewWritableFile(const std::string& path, const rocksdb::FileOptions& options,
                          std::unique_ptr<rocksdb::FSWritableFile>* file, Debug* debug) override {
    return made(path, target()->NewWritableFile(path, options, file, debug));
  }
  Outcome NewLogger(const std::string& path, const Options& options,
                    std::shared_ptr<rocksdb::Logger>* logger, Debug* debug) override {
    return made(path, target()->NewLogger(path, options, logger, debug));
  }
  Outcome LockFile(const std::string& path, const Options& options, rocksdb::FileLock** lock,
                   Debug* debug) override {
    return made(path, target()->LockFile(path, options, lock, debug));
  }
  Outcome CreateDirIfMissing(const std::string& path, const Options& options,
                             Debug* debug) override {
    return made(path, target()->CreateDirIfMissing(path, options, debug));
  }

 private:
  static Outcome made(const std::string& path, Outcome outcome) {
    if (outcome.ok()) make_private(path);
    return outcome;
  }
};

}  // namespace

std::unique_ptr<rocksdb::Env> make_private_env() {
  return rocksdb::NewCompositeEnv(std::make_shared<PrivateFileSystem>());
}

}  // namespace weir::rocks
