// SPDX-License-Identifier: GPL-2.0-or-later
// The interface between the GPU reader and a vendor's driver. Any call may hang. Not thread-safe.
#pragma once

#include "common/measure/gpu_tally.h"

// A whole GPU, or a MIG instance.
struct sfit_device {
	struct sfit_gpu_id id;
	unsigned place;	   // NVML's index, or the N of AMD's renderDN
	bool is_permitted; // the job may open its device files
	bool is_shared;	   // its figures include the work of other MIG compute instances
};

struct sfit_survey {
	size_t count;
	struct sfit_device device[SFIT_MOST_GPUS];
	bool has_gaps;	  // some GPUs did not answer, and are not listed
	bool is_in_order; // Slurm's GPU index is the index in `device`, if gres.conf has all GPUs
};

struct sfit_driver {
	// Lists the node's GPUs in `survey`, which must start as {0}. `devices` has the node's
	// device files, and `permitted` those that the job may open, one on each line.
	bool (*survey)(const struct sfit_text *devices, const struct sfit_text *permitted,
		       struct sfit_survey *survey, struct sfit_text *why);

	// Prepares to read the `chosen` GPUs. Call it after each survey.
	bool (*open)(const struct sfit_survey *chosen, struct sfit_text *why);

	// `which` is an index into `chosen`, and `seconds` the time since that GPU's last reading.
	// `why` gets the reason if nothing could be read.
	struct sfit_gpu_reading (*read)(size_t which, double seconds, struct sfit_text *why);
};

extern const struct sfit_driver sfit_nvidia_driver, sfit_amd_driver;

// Sets the use from a snapshot, for a GPU that gives no mean over time.
static inline void sfit_reading_set_use(struct sfit_gpu_reading *reading, double percent)
{
	reading->use = percent;
	reading->idle = percent == 0 ? 100 : 0;
	reading->is_instant = true;
}
