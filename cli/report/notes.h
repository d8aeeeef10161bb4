// SPDX-License-Identifier: GPL-2.0-or-later
// What the figures and the advice mean, in plain language.
#pragma once

#include "cli/output/memory.h"
#include "common/sizing/advice.h"
#include "common/sizing/phrase.h"

#define SFIT_MAX_NOTES 24

struct sfit_note {
	const char *code; // stable, for scripts; the text is not
	const char *text;
};

// Start from {0}.
struct sfit_notes {
	size_t count;
	struct sfit_note note[SFIT_MAX_NOTES];
};

// The nodes that notes refer to. A name may be NULL.
struct sfit_named_nodes {
	const char *idle;
	const char *fullest;
	const char *emptiest;
	const char *unused_gpus;
	double held_by_unused; // the most MiB on one of those
	double most_need, least_need;
};

#define sfit_notes_add(notes, code, ...) sfit_notes_put(notes, code, sfit_string(__VA_ARGS__))
void sfit_notes_put(struct sfit_notes *notes, const char *code, const char *text);

// Adds notes on a run that has ended, the most serious first.
void sfit_note_run(struct sfit_notes *notes, const struct sfit_run *run,
		   const struct sfit_named_nodes *nodes);

// These add only some of the notes, and also take a run that is still going.
void sfit_note_gpus(struct sfit_notes *notes, const struct sfit_run *run,
		    const struct sfit_named_nodes *nodes);
void sfit_note_loan(struct sfit_notes *notes, const struct sfit_run *run);
void sfit_note_scratch(struct sfit_notes *notes, const struct sfit_run *run);
void sfit_note_trends(struct sfit_notes *notes, const struct sfit_run *run,
		      const struct sfit_curves *curves);

// Says why an attempt was evicted, if it was. `subject` begins the note: "Attempt 1".
void sfit_note_eviction(struct sfit_notes *notes, const char *subject, const struct sfit_run *run);

// The seconds until a running job reaches its memory limit, at the rate at which its memory has
// been climbing. NAN if it has not been climbing, or if the job will time out first.
double sfit_seconds_to_limit(const struct sfit_run *run, const struct sfit_curves *curves);

// Whether the GPUs have been idle for a notable part of the run so far.
bool sfit_gpus_are_idle(const struct sfit_run *run);

// Adds why the advice is not what the figures alone would suggest.
void sfit_note_advice(struct sfit_notes *notes, const struct sfit_advice *advice);

// Adds the sentence that says whether the request fitted. `subject` begins it: "This job".
void sfit_say_verdict(struct sfit_text *text, const char *subject,
		      const struct sfit_advice *advice);

// The advice as sbatch options with spaces between them, such as "--mem=500M --time=00:05:00".
const char *sfit_say_options(const struct sfit_advice *advice);
