// A processor's stores, behind their typed handles.
#pragma once

#include <memory>

#include "operators/operator.hpp"
#include "weir/detail/processing.hpp"

namespace weir::operators {

// The node's way to a store of its task or, if it is not that store's processor, a global one.
// `now` is the timestamp of the record in hand, or -1 in init().
std::unique_ptr<detail::StoreAccess> make_store_access(const OperatorContext& context,
                                                       StoreId store, const Timestamp& now);

}  // namespace weir::operators
