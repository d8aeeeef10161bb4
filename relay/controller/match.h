// SPDX-License-Identifier: GPL-2.0-or-later
// Which run of a job a report belongs to. Accounting has a row for each attempt, and one more each
// time that a running job is resized.
#pragma once

#include "client/attempt.h"
#include "common/record/node_report.h"

// One attempt. Each struct sfit_attempt here is just one of its rows.
struct sfit_attempt_rows {
	const struct sfit_attempt *first, *last; // the record goes into the last
	const struct sfit_attempt *widest;	 // the row with most nodes
	time_t end;				 // 0 while it runs
	bool is_resized;
	bool is_ambiguous; // it has no end, and its state alone does not single out its row
	double suspended;
};

// By job, and then in the order in which they ran.
void sfit_rows_sort(struct sfit_attempt *rows, size_t count);

// Groups one job's sorted rows. `attempts` has room for `count`. Returns how many there are.
size_t sfit_attempts_group(const struct sfit_attempt *rows, size_t count,
			   struct sfit_attempt_rows *attempts);

// The attempt that made the report, or NULL. A report whose times fit no attempt means either that
// slurmdbd does not have its row yet, or that the node's clock is wrong. The first is likelier, so
// the nearest attempt is taken only if `has_waited`. `received` is by the controller's clock.
const struct sfit_attempt_rows *sfit_attempts_match(const struct sfit_attempt_rows *attempts,
						    size_t count,
						    const struct sfit_node_report *report,
						    time_t received, bool has_waited);

// Whether an attempt started after the report's. Rows arrive in order, so the report's row is lost.
bool sfit_attempts_came_later(const struct sfit_attempt_rows *attempts, size_t count,
			      const struct sfit_node_report *report, time_t received);
