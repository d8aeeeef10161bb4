// SPDX-License-Identifier: GPL-2.0-or-later
// What to ask for next time. Too much wastes a little and too little kills the next job, so only
// a run that completed, and whose figures can be trusted, leads to a cut.
#pragma once

#include "common/sizing/margin.h"
#include "common/sizing/run.h"

#include <stddef.h>
#include <stdint.h>

enum sfit_fit {
	SFIT_FIT_UNKNOWN,
	SFIT_FITS, // or the gain would be trivial
	SFIT_TOO_MUCH,
	SFIT_TIGHT,
	SFIT_TOO_LITTLE,
};

struct sfit_change {
	enum sfit_fit fit;
	uint64_t amount;     // 0 leaves the request as it is. One that fits may be named too
	bool held_by_policy; // the site's limits changed or removed the amount
};

struct sfit_advice {
	struct sfit_change cpus; // for a single task on a single node
	struct sfit_change mem;	 // MiB, as the value of mem_option
	struct sfit_change time; // minutes
	struct sfit_change tmp;	 // MiB
	struct sfit_change
		gpus; // never with an amount: accounting does not say how they were asked for
	bool has_gpus;
	enum sfit_mem_option mem_option;
	size_t runs; // how many it rests on: those that completed or ran out of something
	bool drops_nodes;
	bool any_completed;
	bool failed_with_less; // a run ended early, with less memory than any that completed
};

// The changes to the last run's request that would have served all the runs. They must have ended,
// and there must be at least one. With `keep_cpus`, memory and time are for the CPUs that it had.
// `margin` is SFIT_USUAL_MARGIN, or as margin.h says.
struct sfit_advice sfit_advise(const struct sfit_run *const *runs, size_t count, bool keep_cpus,
			       double margin);
