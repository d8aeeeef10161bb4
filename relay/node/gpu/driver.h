// SPDX-License-Identifier: GPL-2.0-or-later
// What the monitor asks of a maker's driver. Any call may hang. For one thread.
#pragma once

#include "common/measure/gpu_tally.h"

// A whole GPU, or a MIG instance.
struct sfit_device {
	struct sfit_gpu_id id;
	unsigned place;	   // in the driver's own order
	bool is_permitted; // the job may open its device files
	bool is_shared;	   // its figures are also those of other compute instances
};

struct sfit_survey {
	size_t count;
	struct sfit_device device[SFIT_MOST_GPUS];
	bool has_gaps;	  // some did not answer, and are not listed
	bool is_in_order; // if Slurm has them all, its number for each is its place in the list
};

struct sfit_driver {
	// These list the node's device files, and the job's. Start `survey` from {0}.
	bool (*survey)(const struct sfit_text *devices, const struct sfit_text *permitted,
		       struct sfit_survey *survey, struct sfit_text *why);

	// Gets ready to read these, in place of any others.
	bool (*open)(const struct sfit_survey *chosen, struct sfit_text *why);

	// `which` is a place in `chosen`, and `seconds` the time since its last reading. `why` gets
	// the reason if nothing could be read.
	struct sfit_gpu_reading (*read)(size_t which, double seconds, struct sfit_text *why);
};

extern const struct sfit_driver sfit_nvidia_driver, sfit_amd_driver;

// For a GPU that tells only what it is doing at the moment.
static inline void sfit_reading_set_use(struct sfit_gpu_reading *reading, double percent)
{
	reading->use = percent;
	reading->idle = percent == 0 ? 100 : 0;
	reading->is_instant = true;
}
