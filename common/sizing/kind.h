// SPDX-License-Identifier: GPL-2.0-or-later
// Which runs are the same thing. The controller asks of a job description and the reports of an
// accounting row, so only what both have is read. docs/internals/kinds.md has the rules.
#pragma once

#include <stdbool.h>

#define SFIT_KIND_SIZE 96

// A name that is too long has its middle replaced by a checksum between two of these.
#define SFIT_KIND_GAP "..."

// What stands between a generic name and its directory, as in "run.sh in /home/ann/maps".
#define SFIT_KIND_PLACE " in "

enum sfit_workflow {
	SFIT_NO_WORKFLOW,
	SFIT_SNAKEMAKE,
	SFIT_NEXTFLOW,
};

struct sfit_kind {
	enum sfit_workflow workflow;
	bool is_session; // an app of Open OnDemand, which runs until a person leaves
	bool is_worker;	 // of Dask or parsl, which cancel it when the work is done
	bool is_dask;
	bool is_label;		   // the name comes from --sfit-kind
	char name[SFIT_KIND_SIZE]; // the user's text, for a workflow its rule or process; or empty
};

// Any may be NULL. The time taken is bounded, however long they are. Two runs are of one kind if
// they have one owner and the same name, and that is not empty. A workflow's names have only
// letters, digits, underscores and the gap, unless they are labels.
struct sfit_kind sfit_kind_of(const char *job_name, const char *comment, const char *submit_line,
			      const char *work_dir);

// R's batchtools deletes its job file as the job starts, so a second attempt can only fail.
bool sfit_is_from_batchtools(const char *submit_line);
