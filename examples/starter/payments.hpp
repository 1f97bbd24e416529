#pragma once

#include <weir/config.hpp>
#include <weir/topology.hpp>

// Reads amounts in cents by customer from "payments", and writes each new total to "totals".
weir::Topology payment_totals();

// Production and the tests share these, so that what is tested is what runs.
weir::Config payment_settings();
