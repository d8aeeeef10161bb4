// SPDX-License-Identifier: GPL-2.0-or-later
// The SPANK plugin's options in plugstack.conf. The node agent is given them too.
#pragma once

#include "common/util/text.h"

struct sfit_spank_options {
	double interval;	 // seconds between samples
	double wait;		 // seconds for which a job's end waits for its report to be sent
	bool summary;		 // ends every batch job's log with a table
	bool session_summary;	 // leaving salloc prints the job's page; true unless summary=no
	const char *cgroup_root; // points into the arguments
	const char *scratch;	 // likewise, or NULL: the pattern of a job's scratch directory
};

// Starts from the defaults. An option with a mistake keeps its default; `why` names every such one.
bool sfit_spank_options_parse(int count, char *const *arguments, struct sfit_spank_options *options,
			      struct sfit_text *why);
