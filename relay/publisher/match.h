// SPDX-License-Identifier: GPL-2.0-or-later
// Which run of a job a report belongs to. Accounting has a row for each attempt, and one more each
// time that a running job is resized.
#pragma once

#include "common/record/node_report.h"

#include <time.h>

// A row that has started. The strings are borrowed and may be NULL.
struct sfit_row {
	uint32_t job_id;
	uint32_t array_job_id, array_task_id; // the first is 0 outside an array
	uint64_t db_index;
	uint32_t state; // as slurmdbd stores it
	bool is_resized, is_requeued;
	time_t start, end; // `end` is 0 until the controller has told slurmdbd
	uint32_t suspended;
	uint32_t node_count;
	const char *nodes;
	double cpus, memory; // NAN if unknown; MiB
	unsigned gpus;
	const char *admin_comment, *system_comment;
};

struct sfit_attempt_rows {
	const struct sfit_row *first, *last; // the record goes into the last
	const struct sfit_row *widest;	     // the row with most nodes
	time_t end;			     // 0 while it runs
	bool is_resized;
	bool is_ambiguous; // it has no end, and its state alone does not single out its row
	double suspended;
};

// By job, and then in the order in which they ran.
void sfit_rows_sort(struct sfit_row *rows, size_t count);

// Groups one job's sorted rows. `attempts` has room for `count`. Returns how many there are.
size_t sfit_attempts_group(const struct sfit_row *rows, size_t count,
			   struct sfit_attempt_rows *attempts);

// The attempt that made the report, or NULL. A report whose times fit no attempt means either that
// slurmdbd has yet to get its row, or that the node's clock is wrong. The first is likelier, so the
// nearest attempt is taken only if `has_waited`. `received` is by the controller's clock.
const struct sfit_attempt_rows *sfit_attempts_match(const struct sfit_attempt_rows *attempts,
						    size_t count,
						    const struct sfit_node_report *report,
						    time_t received, bool has_waited);
