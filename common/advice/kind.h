// SPDX-License-Identifier: GPL-2.0-or-later
// Which runs are the same thing. The controller asks of a job description and the reports of an
// accounting row, so only what both have is read.
#pragma once

#define SFIT_KIND_SIZE 96

enum sfit_workflow {
	SFIT_NO_WORKFLOW,
	SFIT_SNAKEMAKE,
	SFIT_NEXTFLOW,
};

struct sfit_kind {
	enum sfit_workflow workflow;
	char name[SFIT_KIND_SIZE]; // the user's text, for a workflow its rule or process; or empty
};

// Any may be NULL. The time taken is bounded, however long they are. Two runs are of one kind if
// they have one owner and the same name, and that is not empty.
struct sfit_kind sfit_kind_of(const char *job_name, const char *comment, const char *submit_line);
