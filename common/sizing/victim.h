// SPDX-License-Identifier: GPL-2.0-or-later
// When a node that lends memory is short of it, and which job then gives way. The guard and replay
// both use this.
#pragma once

#include <stddef.h>

// The MiB that the guard keeps free, of a pool of that many.
double sfit_eviction_margin(double pool_mib);

// A job whose reservation was lowered. It borrows while it holds more than that.
struct sfit_borrower {
	double held, reserved; // in any one unit
	double work;	       // its CPUs times the seconds that it has run
};

// The borrower with the least work done among those that hold at least `shortfall`; if none holds
// that much, among all. Returns its index, or `count` if no job borrows.
size_t sfit_choose_victim(const struct sfit_borrower *jobs, size_t count, double shortfall);
