// Ways to consume payments, and what each does to a ledger when a process dies. A payment's value
// is its id. tests/clients/examples_test.cpp holds each to its claim.
#pragma once

#include <string>

#include "weir/clients.hpp"

namespace weir::examples {

// Stands for a database or another service.
class Ledger {
 public:
  virtual ~Ledger() = default;
  virtual void book(const std::string& payment) = 0;
  // Does nothing if a call with that idempotency key has been made before.
  virtual void book_once(const std::string& key, const std::string& payment) = 0;
};

struct Source {
  std::string topic = "payments";
  std::string group = "ledger";
  std::string reset = "earliest";

  plain::Properties properties(bool auto_commit) const {
    return {{"group.id", group},
            {"auto.offset.reset", reset},
            {"enable.auto.commit", auto_commit ? "true" : "false"}};
  }
};

// Never doubles a payment, but can lose one.
void commit_then_process(plain::Process& process, const plain::Outside<Ledger>& ledger,
                         const Source& from);
// A mistake: it can lose a payment, and double one too.
void hand_on_with_auto_commit(plain::Process& process, const plain::Outside<Ledger>& ledger,
                              const Source& from);
// Never loses a payment, but can double one.
void process_then_commit(plain::Process& process, const plain::Outside<Ledger>& ledger,
                         const Source& from);
// Neither, even if a payment is in the topic twice.
void process_idempotently(plain::Process& process, const plain::Outside<Ledger>& ledger,
                          const Source& from);

// Neither, where the result is a message too: it copies each payment to `receipts`.
void copy_in_transactions(plain::Process& process, const Source& from, const std::string& receipts);

}  // namespace weir::examples
