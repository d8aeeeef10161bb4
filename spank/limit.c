// SPDX-License-Identifier: GPL-2.0-or-later
#include "spank/limit.h"

#include "common/measure/cgroup_files.h"
#include "common/util/file.h"
#include "spank/srun.h"

#include <fcntl.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

// "JOBID:LIMIT:RESERVATION", from the node to srun.
#define LOAN_VARIABLE "SFIT_LOAN"

// "ASKED:SCALED" of a step's memory option, from srun to the node. Even with --export=NONE, srun
// passes on the variables that start with SLURM_. A false value gains nothing: no step gets more
// than its job's limit.
#define STEP_VARIABLE "SLURM_SFIT_STEP_MEM"

// Reads numbers with colons between them. False unless there are `count`, all above 0.
static bool read_numbers(const char *text, double *numbers, size_t count)
{
	struct sfit_span rest = {text, text ? strlen(text) : 0};

	for (size_t i = 0; i < count; i++)
		if (!rest.length ||
		    !((numbers[i] = sfit_number_at(sfit_span_cut(&rest, ':').start)) > 0))
			return false;
	return true;
}

// On cgroup v1 the limit may never be above the limit with swap, and Slurm sets it first. The
// extern step has set both to the reservation.
static void lift_limit_with_swap(const char *cgroup_root)
{
	struct sfit_text membership = {0}, path = {0};
	struct sfit_place place;

	if (sfit_cgroup_membership(0, &membership, NULL) &&
	    sfit_cgroup_find_place(sfit_text_str(&membership), &place) && !place.unified) {
		sfit_text_printf(&path, "%s/memory%.*s/memory.memsw.limit_in_bytes", cgroup_root,
				 (int)place.job.length, place.job.start);
		sfit_cgroup_write(AT_FDCWD, sfit_text_str(&path), "-1");
	}
	sfit_text_free(&membership);
	sfit_text_free(&path);
}

static uint64_t limit_of_step(spank_t spank, const struct sfit_watched_job *job, uint64_t reserved)
{
	double ratio[2];
	char text[64] = "";

	spank_getenv(spank, STEP_VARIABLE, text, sizeof(text));
	spank_unsetenv(spank, STEP_VARIABLE);
	if (!read_numbers(text, ratio, 2)) {
		ratio[0] = (double)job->limit;
		ratio[1] = (double)job->reservation;
	}
	return (uint64_t)fmin(fmax(round((double)reserved * ratio[0] / ratio[1]), (double)reserved),
			      (double)job->limit);
}

bool sfit_limit_raise(spank_t spank, const struct sfit_watched_job *job, bool is_batch,
		      const char *cgroup_root)
{
	uint64_t of_job = 0, of_step = 0;
	char loan[80];

	spank_get_item(spank, S_JOB_ALLOC_MEM, &of_job);
	spank_get_item(spank, S_STEP_ALLOC_MEM, &of_step);
	// From Slurm 26.05 the owner can lower a running job's memory, and that then holds.
	if (of_job != (uint64_t)job->reservation ||
	    !sfit_slurmd_set_memory(spank, (uint64_t)job->limit,
				    is_batch ? (uint64_t)job->limit
					     : limit_of_step(spank, job, of_step)))
		return false;
	snprintf(loan, sizeof(loan), "%u:%" PRId64 ":%" PRId64, job->job_id, job->limit,
		 job->reservation);
	spank_setenv(spank, LOAN_VARIABLE, loan, 1);
	if (is_batch)
		lift_limit_with_swap(cgroup_root);
	return true;
}

void sfit_limit_raise_extern_step(const struct sfit_watched_job *job)
{
	static const char *const files[] = {
		"memory.memsw.limit_in_bytes",
		"memory.limit_in_bytes",
		"memory.soft_limit_in_bytes",
		"memory.max",
		"memory.high",
		"memory.swap.max",
	};
	const int of_job = sfit_cgroup_open_directory(AT_FDCWD, job->cgroup);
	const int of_step = sfit_cgroup_open_directory(
		of_job, job->unified ? SFIT_EXTERN_STEP "/user" : SFIT_EXTERN_STEP);

	for (size_t i = 0; i < SFIT_COUNT(files) && of_step >= 0; i++) {
		char limit[32];

		sfit_cgroup_read(of_job, files[i], limit, sizeof(limit));
		if (*limit)
			sfit_cgroup_write(of_step, files[i], limit);
	}
	sfit_close(of_job);
	sfit_close(of_step);
}

void sfit_limit_prefer_for_oom_kill(void)
{
	sfit_cgroup_write(AT_FDCWD, "/proc/self/oom_score_adj", "1000");
}

void sfit_limit_scale_srun_options(void)
{
	static const char *const names[] = {"mem", "mem-per-cpu", "mem-per-gpu"};
	enum { JOB_ID, LIMIT, RESERVATION, NUMBERS };
	double loan[NUMBERS];

	unsetenv(STEP_VARIABLE);
	if (!read_numbers(getenv(LOAN_VARIABLE), loan, NUMBERS) ||
	    (double)sfit_srun_option("jobid") != loan[JOB_ID])
		return;
	for (size_t i = 0; i < SFIT_COUNT(names); i++) {
		const double asked = (double)sfit_srun_option(names[i]);
		// Rounded down, so that steps which fit into the request together still do.
		const double scaled = fmax(floor(asked * loan[RESERVATION] / loan[LIMIT]), 1);
		char text[64];

		// 0 is all of the job's memory, and slurmctld must refuse more than that.
		if (!asked || asked > loan[LIMIT])
			continue;
		snprintf(text, sizeof(text), "%.0f", scaled);
		sfit_srun_set_option(names[i], text);
		snprintf(text, sizeof(text), "%.0f:%.0f", asked, scaled);
		setenv(STEP_VARIABLE, text, 1);
	}
}
