// SPDX-License-Identifier: GPL-2.0-or-later
// The hint that sbatch prints when earlier runs show that a request is too small or far too large.
#pragma once

#include "common/sizing/comparison.h"

// What follows `start`, such as "sfit_sfit_retry=", in the job's list of SPANK options; or NULL.
const char *sfit_own_option(const struct sfit_verdict *verdict, const char *start);

// The job's own --sfit-sizing, or else the policy's setting. Under `mode: warn`, auto is advise.
enum sfit_sizing sfit_sizing_of(const struct sfit_verdict *verdict);

// Whether the program that submitted the job would misread a hint. The texts may be NULL.
bool sfit_must_be_told_nothing(const struct sfit_kind *kind, const char *comment,
			       const char *submit_line);

// Also sets `is_told_nothing`, as above.
struct sfit_kind sfit_kind_to_size(const struct sfit_job *job, const char *submit_line,
				   bool *is_told_nothing);

// Adds a line for the owner, unless there is nothing to say or it has been said too recently. Any
// number of threads may call this at once. `list_running` adds the node reports of an owner's
// running jobs. It may be NULL, and is called at most once an hour for a kind.
void sfit_hint(const struct sfit_accepted_job *job, struct sfit_past_kind *kind,
	       void (*list_running)(uint32_t owner, struct sfit_text *reports),
	       struct sfit_text *line);

// Adds sbatch's options for the next run of a job that is ending, if any is to change. `kind` has
// that run too, and `running` is what `list_running` adds. The job's policy may be NULL.
void sfit_hint_at_end(const struct sfit_accepted_job *job, const struct sfit_past_kind *kind,
		      const struct sfit_text *running, struct sfit_text *options);
