// SPDX-License-Identifier: GPL-2.0-or-later
// What one GPU did for a job, and how GPUs add up to the figures of a node and of a job.
#pragma once

#include "common/record/figure.h"

#define SFIT_WHOLE_GPU (-1)
#define SFIT_EMPTY_GPU_MIB 64 // less than a program takes just to open a GPU
#define SFIT_GPU_LIST_KEY "gpu_list"

// Written "3", or "3:1" for a MIG instance.
struct sfit_gpu_id {
	uint16_t number;  // NVIDIA's minor number, or the index among AMD's cards
	int16_t instance; // or SFIT_WHOLE_GPU
};

#define SFIT_GPU_PARTS 5

// Unknown figures are NAN.
struct sfit_gpu {
	uint32_t node; // in a record: the node's position in the job's node list
	struct sfit_gpu_id id;
	union {
		struct {
			double use;    // the mean, in percent; 0 only if it was never busy
			double idle;   // percent of the time
			double held;   // the peak of its memory, in MiB
			double total;  // all of its memory, in MiB
			double energy; // Wh
		};
		double part[SFIT_GPU_PARTS];
	};
};

struct sfit_gpu_name {
	char text[16];
};

struct sfit_gpu_name sfit_gpu_name(struct sfit_gpu_id id);
bool sfit_gpu_id_parse(struct sfit_span text, struct sfit_gpu_id *id);

// These three change only the GPU figures. _add() merges `part` into `total`, and _of() computes
// the figures from a list. `mib` is SFIT_MIB for sizes in bytes, or 1 for sizes in MiB.
void sfit_gpu_figures_clear(double figure[SFIT_FIGURE_COUNT]);
void sfit_gpu_figures_add(double total[SFIT_FIGURE_COUNT], const double part[SFIT_FIGURE_COUNT]);
void sfit_gpu_figures_of(double figure[SFIT_FIGURE_COUNT], const struct sfit_gpu *gpus,
			 size_t count, double mib);

// Write and read a report's " gpu_list=0/87.5/3/40321/81920/5120+1/...", up to `room` GPUs.
void sfit_gpu_list_add(struct sfit_text *line, const struct sfit_gpu *gpus, size_t count);
bool sfit_gpu_list_parse(struct sfit_span value, struct sfit_gpu *gpus, size_t room, size_t *count);
