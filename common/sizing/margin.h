// SPDX-License-Identifier: GPL-2.0-or-later
// From measured amounts to one worth asking for. A `margin` is a share, such as 0.25: the result is
// then a round figure at least that far above the most that was measured.
#pragma once

#include <math.h>
#include <stddef.h>
#include <stdint.h>

// The roundest figure 10 to 20% higher, after an allowance for runs that differ.
#define SFIT_USUAL_MARGIN NAN

// For `runs` runs that required from `least` to `most`, as sfit_run_required_mib() gives it. These
// and the result are one of `parts` equal shares of a node's memory: 1 for --mem. Very small
// amounts get more, since a share of nearly nothing protects from nothing.
uint64_t sfit_mib_to_ask(size_t runs, double least, double most, double parts, double margin);

// Likewise, from run times in seconds.
uint64_t sfit_minutes_to_ask(size_t runs, double least, double most, double margin);

// The roundest figure from the amount itself to 20% above it.
uint64_t sfit_mib_rounded_up(double mib);
uint64_t sfit_minutes_rounded_up(double seconds);
