// SPDX-License-Identifier: GPL-2.0-or-later
// What the figures and the advice mean, in plain language.
#pragma once

#include "common/sizing/advice.h"
#include "common/util/text.h"

#define SFIT_MAX_NOTES 24

struct sfit_note {
	const char *code; // stable, for scripts; the text is not
	struct sfit_text text;
};

// Start from {0}.
struct sfit_notes {
	size_t count;
	struct sfit_note note[SFIT_MAX_NOTES];
};

// The nodes of a run that deserve naming. A name may be NULL.
struct sfit_named_nodes {
	const char *idle;
	const char *fullest;
	const char *emptiest;
	const char *unused_gpus;
	double held_by_unused; // the most MiB on one of those
	double most_need, least_need;
};

void sfit_notes_add(struct sfit_notes *notes, const char *code, const char *format, ...)
	SFIT_PRINTF(3, 4);
void sfit_notes_free(struct sfit_notes *notes);

// Adds notes on a run that has ended, the gravest first.
void sfit_note_run(struct sfit_notes *notes, const struct sfit_run *run,
		   const struct sfit_named_nodes *nodes);

// Adds those on its GPUs alone, also while it runs.
void sfit_note_gpus(struct sfit_notes *notes, const struct sfit_run *run,
		    const struct sfit_named_nodes *nodes);

// Adds why the advice is not what the figures alone would suggest.
void sfit_note_advice(struct sfit_notes *notes, const struct sfit_advice *advice);

// Adds the sentence that says whether the request fitted. `subject` begins it: "This job".
void sfit_say_verdict(struct sfit_text *text, const char *subject,
		      const struct sfit_advice *advice);
