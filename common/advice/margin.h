// SPDX-License-Identifier: GPL-2.0-or-later
// From a measured amount to one worth asking for: the roundest figure that is 10 to 20% higher.
// Very small amounts get more, since a share of nearly nothing protects from nothing.
#pragma once

#include <stdint.h>

// `mib` is one of `parts` equal shares of a node's memory.
uint64_t sfit_mib_with_margin(double mib, double parts);
uint64_t sfit_minutes_with_margin(double seconds);

// The roundest figure from the amount itself to 20% above it.
uint64_t sfit_mib_rounded_up(double mib);
uint64_t sfit_minutes_rounded_up(double seconds);
