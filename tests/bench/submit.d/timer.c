// SPDX-License-Identifier: GPL-2.0-or-later
// A job_submit plugin that is listed before and after another, and prints that one's nanoseconds.
#include <slurm/slurm.h>
#include <stdbool.h>
#include <stdio.h>
#include <time.h>

const char plugin_name[] = "timer";
const char plugin_type[] = "job_submit/timer";
const uint32_t plugin_version = SLURM_VERSION_NUMBER;

int job_submit(void);
int job_modify(void);

int job_submit(void)
{
	static _Thread_local struct timespec start;
	static _Thread_local bool running;
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	if (running)
		fprintf(stderr, "timer %lld\n",
			(now.tv_sec - start.tv_sec) * 1000000000LL + now.tv_nsec - start.tv_nsec);
	running = !running;
	start = now;
	return 0;
}

int job_modify(void)
{
	return 0;
}
