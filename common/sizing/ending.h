// SPDX-License-Identifier: GPL-2.0-or-later
// What a node tells the controller of an attempt that is ending, and the controller's answer.
#pragma once

#include "common/record/node_report.h"
#include "common/util/span.h"
#include "common/sizing/plan.h"

// The comment of such a call, whose job name is the ending. See common/protocol/protocol.h.
#define SFIT_ENDING_WORD "sfit-ending1"

// The last word of `sfit-relay requeue` to its step. A relay that ends without it was killed.
#define SFIT_REQUEUE_DONE "sfit-done"

// A job's memory, and what else Slurm's limits on memory depend on. NAN is unknown.
struct sfit_size {
	double option, value;	   // an sfit_mem_option, and its MiB
	double mem, cpus, billing; // of the whole job
	double nodes;
	double minutes;
};

struct sfit_ending {
	int64_t job_id;
	int64_t restarts; // before this attempt
	bool completed;
	bool killed; // the job had an OOM kill
	// The Unix time at which it would time out; 0 unless it still runs. NAN from release 1.1.
	double ends_at;
	struct sfit_size size;
	char partition[256];
	char hosts[512]; // empty if their list is longer
};

struct sfit_next_memory {
	double again;	   // the memory option's value for the next attempt; NAN if there is none
	double is_refused; // 1: the job was due to run again, but may have no more
};

#define SFIT_NO_NEXT_MEMORY ((struct sfit_next_memory){NAN, 0})

void sfit_ending_format(const struct sfit_ending *ending, struct sfit_text *line);
bool sfit_ending_parse(const char *line, struct sfit_ending *ending);

void sfit_next_memory_format(const struct sfit_next_memory *next, struct sfit_text *line);
bool sfit_next_memory_parse(const char *line, struct sfit_next_memory *next);

// The answer to the call `loan`. A node makes that call before it starts the script of a job whose
// plan says that it is lowered, since a user can forge the plan that the node sees. The payload is
// an sfit_ending, of which `completed` and `killed` are unused.
struct sfit_loan_answer {
	double asked;	 // the option's value to set limits by; NAN if the job is not lowered
	double pool;	 // MiB: the node's RealMemory less its MemSpecLimit; NAN if unknown
	bool is_refused; // the job cannot borrow there: put it back to `asked`
};

void sfit_loan_answer_format(const struct sfit_loan_answer *answer, struct sfit_text *line);
bool sfit_loan_answer_parse(const char *line, struct sfit_loan_answer *answer);

// The payload of the call `advice`, which a node makes for the summary in a batch job's log.
struct sfit_advice_question {
	int64_t outcome; // an sfit_outcome
	bool is_cancelled;
	int64_t array_submitted; // Unix time; -1 unless the job is a task of an array
	int64_t nodes, cpus;
	struct sfit_node_report report; // of that node, so far
};

void sfit_advice_question_format(const struct sfit_advice_question *question,
				 struct sfit_text *line);
bool sfit_advice_question_parse(const char *line, struct sfit_advice_question *question);
