// SPDX-License-Identifier: GPL-2.0-or-later
// The process that reads one job's GPUs. common/measure/monitored.h has its files.
#pragma once

#include <stdint.h>

struct sfit_monitor {
	int directory; // the spool's gpus/
	const char *node;
	double interval; // the least seconds between readings
};

// Returns when the job has left the node, or at once if it has no GPUs that can be measured.
void sfit_read_gpus(const struct sfit_monitor *monitor, uint32_t job_id);
