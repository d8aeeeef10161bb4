// SPDX-License-Identifier: GPL-2.0-or-later
// The calls that the relay and the command make to the plugin in slurmctld. Each is a "would this
// job run?" RPC that describes no job. The plugin ends the RPC with one of Slurm's error codes, and
// the error message carries the answer.
//
// To add a call, add a row here and a handler in job_submit/calls.c.
#pragma once

#include "common/util/text.h"

#include <slurm/slurm_errno.h>

enum sfit_caller { SFIT_FROM_ANYONE, SFIT_FROM_NODE }; // a node calls as root or SlurmdUser

enum sfit_payload_field {
	SFIT_IN_ADMIN_COMMENT, // the payload starts with the call's word
	SFIT_IN_NAME,	       // the comment is "WORD [FROM]": see sfit_answer_wrap()
};

// X(name, word, caller, payload field)
#define SFIT_CALLS(X)                                                                              \
	/* A line of common/record/node_report.h. */                                               \
	X(report, "sfit-report", NODE, ADMIN_COMMENT)                                              \
	/* See update.h. Answered with the node's send slot. Older nodes also set the comment to   \
	   the word of `status`, so this row must come before that row. */                         \
	X(update, "sfit-live1", NODE, ADMIN_COMMENT)                                               \
	/* See common/sizing/ending.h. */                                                          \
	X(ending, "sfit-ending1", NODE, NAME)                                                      \
	X(loan, "sfit-loan1", NODE, NAME)                                                          \
	/* See sfit_advice_question there. Answered with sbatch's options for the next run. */     \
	X(advice, "sfit-advice1", NODE, NAME)                                                      \
	/* Answered with the key=value words that client/controller.h lists. */                    \
	X(status, "sfit-status1", ANYONE, NAME)                                                    \
	/* The text of the policy in force, if everyone may read its file. */                      \
	X(policy, "sfit-policy1", ANYONE, NAME)                                                    \
	/* A line for each block and rule, with tabs between: how many jobs it has matched,        \
	   refused, changed and warned, its mode, and its name. */                                 \
	X(counts, "sfit-counts1", ANYONE, NAME)                                                    \
	/* "FIRST LAST OWNER": a report for each node of each running job with an ID in that       \
	   range. A caller who is not an operator gets only their own jobs. */                     \
	X(running, "sfit-running1", ANYONE, NAME)                                                  \
	/* "NODE sfit-node1 ..." (see update.h) for each node that is not silent. */               \
	X(nodes, "sfit-nodes1", ANYONE, NAME)                                                      \
	/* A kind's name: the history's lines for the caller's runs of that kind. */               \
	X(runs, "sfit-runs1", ANYONE, NAME)

#define SFIT_CALL_ID(name, ...) SFIT_CALL_##name,
enum sfit_call { SFIT_CALLS(SFIT_CALL_ID) SFIT_CALL_COUNT };

extern const struct sfit_call_row {
	const char *name, *word;
	enum sfit_caller caller;
	enum sfit_payload_field payload;
} sfit_calls[SFIT_CALL_COUNT];

// A call has an array but no script. No real request does, and a controller without the plugin
// refuses such a request before it takes any write lock.
#define SFIT_CALL_ARRAY "0"
#define SFIT_ANSWER_NO_PLUGIN ESLURM_INVALID_ARRAY

// The submit line of an update that changes nothing else, and asks the plugin to give a lowered job
// its request back. The plugins before sfit accepted that amount at submission, and do not see it
// again. Slurm ignores an update's submit line.
#define SFIT_ASK_PUT_BACK "sfit-ask-put-back1"

// Success. For a report it means "in the journal", not yet "in accounting".
#define SFIT_ANSWER_STORED ESLURM_ALREADY_DONE
#define SFIT_ANSWER_ASK_AGAIN ESLURM_TRANSITION_STATE_NO_UPDATE
#define SFIT_ANSWER_NO_ROOM ESLURM_WRITING_TO_FILE
#define SFIT_ANSWER_UNREADABLE ESLURM_NOT_SUPPORTED
#define SFIT_ANSWER_UNTRUSTED ESLURM_ACCESS_DENIED

// libslurm only prints an error message to stderr, so the answer is one line that can be found
// there: "sfit-answer1 NEXT WORD TEXT". In TEXT, "%" and control characters are written as %XX.
// A long answer comes in parts. NEXT is the FROM to ask for the next part with, or 0 after the
// last.
void sfit_answer_wrap(enum sfit_call call, size_t next, const struct sfit_text *text,
		      struct sfit_text *message);

// Adds TEXT to `text`. False if `printed` has no such line.
bool sfit_answer_unwrap(const char *printed, size_t *next, struct sfit_text *text);
