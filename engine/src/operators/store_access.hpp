// A processor's stores, behind their typed handles.
#pragma once

#include <memory>

#include "operators/operator.hpp"
#include "weir/detail/processing.hpp"

namespace weir::operators {

// Gives a processor node access to a store of its task, or to a global store. `now` refers to the
// current record's timestamp, which is -1 in init().
std::unique_ptr<detail::StoreAccess> make_store_access(const OperatorContext& context,
                                                       StoreId store, const Timestamp& now);

}  // namespace weir::operators
