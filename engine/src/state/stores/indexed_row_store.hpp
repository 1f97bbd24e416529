#pragma once

#include "state/row_store.hpp"
#include "state/stores/time_index.hpp"
#include "weir/errors.hpp"

namespace weir::state {

// Rows with an index by time beside them. The rows' local keys begin with 0x00, and the index's
// with 0x01.
class IndexedRowStore : public RowStore {
 protected:
  explicit IndexedRowStore(const StoreContext& context)
      : RowStore(context), index_(local(), '\1') {}

  TimeIndex& index() { return index_; }

  BytesView to_local(BytesView key, Bytes& scratch) const override {
    return scratch.assign(1, '\0').append(key);
  }
  Bytes from_local(BytesView key) const override {
    if (key.empty()) throw SerdeError("a key on disk is empty");
    return Bytes(key.substr(1));
  }
  std::optional<BytesView> end_of_rows() const override { return "\1"; }

 private:
  TimeIndex index_;
};

}  // namespace weir::state
