// SPDX-License-Identifier: GPL-2.0-or-later
// What one GPU did for a job, and how GPUs add up to the figures of a node and of a job.
#pragma once

#include "common/util/span.h"
#include "common/util/text.h"
#include "common/record/figure.h"

#include <stdint.h>

#define SFIT_WHOLE_GPU (-1)
#define SFIT_EMPTY_GPU_MIB 64 // less than a program takes just to open a GPU
#define SFIT_GPU_LIST_KEY "gpu_list"

// Written "3", or "3:1" for a MIG instance.
struct sfit_gpu_id {
	uint16_t number;  // NVIDIA's minor number, or the place among AMD's cards
	int16_t instance; // or SFIT_WHOLE_GPU
};

#define SFIT_GPU_PARTS 5

// Unknown figures are NAN.
struct sfit_gpu {
	uint32_t node; // in a record: its place in the job's node list
	struct sfit_gpu_id id;
	union {
		struct {
			double use;    // the mean, in percent; 0 only if it was never busy
			double idle;   // percent of the time
			double held;   // the peak of its memory, in MiB
			double total;  // likewise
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

static inline bool sfit_gpu_id_is(struct sfit_gpu_id a, struct sfit_gpu_id b)
{
	return a.number == b.number && a.instance == b.instance;
}

// These three touch only the figures that are about GPUs. `mib` is a MiB in their unit of size.
void sfit_gpu_figures_clear(double figure[SFIT_FIGURE_COUNT]);
void sfit_gpu_figures_add(double total[SFIT_FIGURE_COUNT], const double part[SFIT_FIGURE_COUNT]);
void sfit_gpu_figures_of(double figure[SFIT_FIGURE_COUNT], const struct sfit_gpu *gpus,
			 size_t count, double mib);

// A node report's word, " gpu_list=0/87.5/3/40321/81920/5120+1/...", and its value back. Reading
// stops at `room` GPUs.
void sfit_gpu_list_add(struct sfit_text *line, const struct sfit_gpu *gpus, size_t count);
bool sfit_gpu_list_parse(struct sfit_span value, struct sfit_gpu *gpus, size_t room, size_t *count);

// A record's words, " g0.3=87.5%/3%/40321M/81920M/5120Wh", in `room` bytes. If they do not all fit,
// the least used are taken.
void sfit_gpu_words_add(struct sfit_text *line, const struct sfit_gpu *gpus, size_t count,
			size_t room);
bool sfit_gpu_key_parse(struct sfit_span key, struct sfit_gpu *gpu); // false for any other key
bool sfit_gpu_value_parse(struct sfit_span value, struct sfit_gpu *gpu);
