// SPDX-License-Identifier: GPL-2.0-or-later
// A job_submit plugin that passes each call on to PLUGIN, and prints its nanoseconds. Unlike
// timer.c it also times a refusal, which ends Slurm's chain of plugins.
#include <dlfcn.h>
#include <slurm/slurm.h>
#include <stdio.h>
#include <time.h>

#ifndef PLUGIN
#define PLUGIN "job_submit_sfit.so"
#endif

const char plugin_name[] = "around";
const char plugin_type[] = "job_submit/around";
const uint32_t plugin_version = SLURM_VERSION_NUMBER;

int init(void);
int job_submit(job_desc_msg_t *desc, uint32_t uid, char **message);
int job_modify(void);

static int (*inner)(job_desc_msg_t *, uint32_t, char **);

int init(void)
{
	void *plugin = dlopen(PLUGIN, RTLD_NOW | RTLD_LOCAL);

	if (!plugin)
		return SLURM_ERROR;
	inner = (int (*)(job_desc_msg_t *, uint32_t, char **))dlsym(plugin, "job_submit");
	return ((int (*)(void))dlsym(plugin, "init"))();
}

int job_submit(job_desc_msg_t *desc, uint32_t uid, char **message)
{
	struct timespec start, end;

	clock_gettime(CLOCK_MONOTONIC, &start);
	int code = inner(desc, uid, message);

	clock_gettime(CLOCK_MONOTONIC, &end);
	fprintf(stderr, "timer %lld\n",
		(end.tv_sec - start.tv_sec) * 1000000000LL + end.tv_nsec - start.tv_nsec);
	return code;
}

int job_modify(void)
{
	return 0;
}
