// SPDX-License-Identifier: GPL-2.0-or-later
// Runs past jobs through the policy engine and the sizing code.
#pragma once

#include "cli/replay/joblog.h"
#include "common/policy/policy.h"

// What one block, rule or route did.
struct sfit_origin_count {
	const char *origin;
	size_t refused, changed;
	const struct sfit_logged_job *last_refused, *last_changed;
	const struct sfit_logged_job *example; // the first that it refused, or else changed
	const char *message;		       // to that job
	struct sfit_origin_count *next;
};

// Over the jobs that ended and have a figure for memory.
struct sfit_sizing_count {
	size_t jobs;
	size_t cut;	   // that would have had a lower reservation
	size_t retried;	   // of those, needed more than that, and so might have been requeued
	size_t unrecorded; // whose figure is Slurm's
	double gib_hours_before, gib_hours_after;
	double core_hours, core_hours_lost; // the second is that of the `retried` jobs
};

// Of a job that would have been refused, changed or given a lower reservation.
struct sfit_fate {
	const struct sfit_logged_job *job;
	const char *origin; // of the refusal or the first change; NULL for neither
	bool is_refused, exceeds_reservation;
	enum sfit_field field; // that is lowered, or SFIT_NO_FIELD
	uint32_t asked, given;
};

struct sfit_replay {
	struct sfit_joblog *joblog; // settled
	const struct sfit_policy *policy;
	const struct sfit_cluster *cluster;   // may be NULL
	const struct sfit_accounts *accounts; // likewise
	enum sfit_sizing sizing;	      // in place of the policy's, unless SFIT_SIZING_COUNT
	bool skips_sizing;
	bool keeps_decisions;

	// Start from 0.
	size_t jobs, refused, changed;
	size_t unknown_users; // to this host, where the policy tests groups
	uint32_t first_submit, last_submit;
	struct sfit_origin_count *origins;
	struct sfit_sizing_count sized;
	struct sfit_text decisions; // an array of struct sfit_fate
	struct sfit_pool pool;
};

// Also counts for each user. False if memory ran out.
bool sfit_replay_run(struct sfit_replay *replay);

void sfit_replay_free(struct sfit_replay *replay);

// Prints on standard output, with `notes`, which are lines. False if memory ran out.
bool sfit_replay_print(const struct sfit_replay *replay, bool as_json, const char *notes);
