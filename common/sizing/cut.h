// SPDX-License-Identifier: GPL-2.0-or-later
// The rule of `sizing: auto`: how far a request's memory is lowered. docs/replay.md explains it.
#pragma once

#include "common/sizing/hint.h"

struct sfit_cut {
	enum sfit_field field; // the job's memory option, or the one that Slurm would fill in
	int64_t asked, value;  // of that option, in MiB
	size_t runs;	       // that were measured
	int64_t need;	       // the largest of theirs, in MiB for each node
};

// False if the job is best left as it is, or `kind` is NULL. The policy takes the value, with an
// otherwise equal verdict. Whether the job could run again is for the caller to know. This only
// reads, and takes bounded time.
bool sfit_find_cut(const struct sfit_accepted_job *submission, const struct sfit_past_kind *kind,
		   struct sfit_cut *cut);

// Adds a line for the owner.
void sfit_say_cut(const struct sfit_accepted_job *submission, const struct sfit_cut *cut,
		  struct sfit_text *line);
