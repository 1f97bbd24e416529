#include "consumers/sqlite.hpp"

#include <sqlite3.h>

#include <stdexcept>

namespace weir::examples {

Sqlite::Sqlite(const std::string& file) : connection_(nullptr, sqlite3_close) {
  sqlite3* opened = nullptr;
  const int code = sqlite3_open(file.c_str(), &opened);
  connection_.reset(opened);
  if (code != SQLITE_OK) throw std::runtime_error(file + ": " + sqlite3_errstr(code));
}

std::optional<std::vector<std::string>> Sqlite::run(const std::string& sql,
                                                    const std::vector<Value>& parameters) {
  sqlite3_stmt* prepared = nullptr;
  int code = sqlite3_prepare_v2(connection_.get(), sql.c_str(), -1, &prepared, nullptr);
  const std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> statement(prepared, sqlite3_finalize);
  for (int place = 1; code == SQLITE_OK && place <= std::ssize(parameters); ++place) {
    const Value& value = parameters[static_cast<std::size_t>(place - 1)];
    const auto* text = std::get_if<std::string>(&value);
    code = text != nullptr ? sqlite3_bind_text(prepared, place, text->data(),
                                               static_cast<int>(text->size()), nullptr)
                           : sqlite3_bind_int64(prepared, place, std::get<std::int64_t>(value));
  }

  std::vector<std::string> rows;
  if (code == SQLITE_OK) {
    while ((code = sqlite3_step(prepared)) == SQLITE_ROW) {
      const unsigned char* text = sqlite3_column_text(prepared, 0);
      rows.emplace_back(text != nullptr ? reinterpret_cast<const char*>(text) : "");
    }
  }
  if (code == SQLITE_BUSY) return std::nullopt;
  if (code != SQLITE_DONE) throw std::runtime_error(sql + ": " + sqlite3_errmsg(connection_.get()));
  return rows;
}

}  // namespace weir::examples
