#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

struct sqlite3;

namespace weir::examples {

// A connection to a database file. Closing it rolls its open transaction back.
class Sqlite {
 public:
  using Value = std::variant<std::int64_t, std::string>;

  explicit Sqlite(const std::string& file);

  // The first column of each row. Nothing if another connection holds a lock that it needs; any
  // other failure throws.
  std::optional<std::vector<std::string>> run(const std::string& sql,
                                              const std::vector<Value>& parameters = {});

 private:
  std::unique_ptr<sqlite3, int (*)(sqlite3*)> connection_;
};

}  // namespace weir::examples
