// SPDX-License-Identifier: GPL-2.0-or-later
// A job that sfit watches on its node, because its reservation is lowered or it has `retry`. Its
// batch step describes it in a file of the fallback spool, for the job's other steps and the guard:
//
//	jobs/JOBID          a line of key=value words, and the path of the job's memory cgroup. The
//	                    batch step's slurmstepd holds a lock on it
//	jobs/JOBID.stopped  a symbolic link to a word: why sfit has stopped the job
#pragma once

#include "common/util/text.h"

#include <stdint.h>

#define SFIT_CGROUP_PATH_SIZE 512

struct sfit_watched_job {
	uint32_t job_id;
	int64_t owner;
	int64_t began_ms; // by sfit_clock_ms()
	int64_t cpus;
	bool has_retry;
	bool stops_at_oom; // a retry is expected, so the first OOM kill ends the whole job

	// In MiB, and -1 unless its reservation is lowered.
	int64_t limit, reservation, pool_size; // of the job, and of all jobs on the node

	bool unified; // cgroup v2
	char cgroup[SFIT_CGROUP_PATH_SIZE];
};

enum sfit_stop_reason {
	SFIT_NOT_STOPPED,
	SFIT_STOPPED_BY_GUARD,	  // it borrowed, and the node ran short
	SFIT_STOPPED_AT_NODE_OOM, // the node or a parent cgroup caused an OOM kill in it
	SFIT_STOPPED_AT_OWN_OOM,
	SFIT_STOPPED_AT_START, // it could not be given the limit that it asked for
};

// Opens jobs/, and makes it if `makes` is set; -1 on failure. The functions below take it as
// `jobs`.
int sfit_watched_open(const char *spool_path, bool makes);

// Replaces what an earlier attempt has left. The file counts for as long as the returned descriptor
// is open; -1 on failure.
int sfit_watched_add(int jobs, const struct sfit_watched_job *job);
void sfit_watched_remove(int jobs, uint32_t job_id);

// False if there is no such file, or its batch step is gone.
bool sfit_watched_load(int jobs, uint32_t job_id, struct sfit_watched_job *job);

// The lowered jobs whose batch step lives, up to `most`. Returns how many there are. For free().
size_t sfit_watched_list_lowered(int jobs, size_t most, struct sfit_watched_job **list);

// Keeps the first reason that is given.
void sfit_watched_set_stopped(int jobs, uint32_t job_id, enum sfit_stop_reason reason);
enum sfit_stop_reason sfit_watched_stopped(int jobs, uint32_t job_id);
