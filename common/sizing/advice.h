// SPDX-License-Identifier: GPL-2.0-or-later
// The advice in a report: what to ask for next time. Too little kills the next job, so less is
// advised only after a run that completed and was measured reliably.
#pragma once

#include "common/sizing/estimate.h"
#include "common/sizing/run.h"

#include <stdint.h>

struct sfit_change {
	enum sfit_fit fit;
	uint64_t amount;     // 0 leaves the request as it is. May also be set with SFIT_FITS
	bool held_by_policy; // the site's limits changed or removed the amount
};

struct sfit_advice {
	struct sfit_change cpus; // for a single task on a single node
	struct sfit_change mem;	 // MiB, as the value of mem_option
	struct sfit_change time; // minutes
	struct sfit_change tmp;	 // MiB
	struct sfit_change gpus; // never with an amount: accounting lacks the option that was used
	bool has_gpus;
	enum sfit_mem_option mem_option;
	size_t runs; // that the advice is based on: those that completed or ran out of something
	bool drops_nodes;
	bool any_completed;
	bool failed_with_less; // a run ended early, with less memory than any that completed
};

// The changes to the last run's request that would have served all the runs. The last must have
// ended, and the others may be running. With `keep_cpus`, memory and time are for its CPUs.
// `margin` is SFIT_USUAL_MARGIN, or a share such as 0.25.
struct sfit_advice sfit_advise(const struct sfit_run *const *runs, size_t count, bool keep_cpus,
			       double margin);

// The advice on --tmp alone. A job without --tmp gets no amount: where nodes have no TmpDisk, Slurm
// would refuse any.
struct sfit_change sfit_advise_tmp(const struct sfit_run *const *runs, size_t count, double margin);
