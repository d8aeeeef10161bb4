// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/accounting/fetch.h"

#include "cli/commands.h"
#include "client/session.h"

#include <argz.h>
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define NO_ROOM_FOR_ANSWER "out of memory for slurmdbd's answer; ask for fewer jobs"

struct sfit_accounting *sfit_accounting_open(struct sfit_text *why)
{
	struct sfit_accounting *accounting = calloc(1, sizeof(*accounting));

	if (!accounting) {
		sfit_fail(why, "out of memory");
		return NULL;
	}
	if (!sfit_client_init(why) || !sfit_database_open(&accounting->database, why)) {
		free(accounting);
		return NULL;
	}
	return accounting;
}

void sfit_accounting_close(struct sfit_accounting *accounting)
{
	if (!accounting)
		return;
	sfit_database_close(&accounting->database);
	sfit_list_free(accounting->qos);
	sfit_list_free(accounting->tres);
	free(accounting);
}

const char *sfit_accounting_qos_name(struct sfit_accounting *accounting, uint32_t id)
{
	SFIT_LIST_ITERATOR *each = NULL;
	const char *name = "";

	if (!accounting->qos)
		accounting->qos =
			sfit_database_qos(&accounting->database, &(slurmdb_qos_cond_t){0});
	if (!accounting->qos)
		accounting->qos = slurm_list_create(NULL);
	for (const slurmdb_qos_rec_t *qos; (qos = sfit_list_next(accounting->qos, &each));) {
		if (qos->id == id && qos->name)
			name = qos->name;
	}
	return name;
}

SFIT_LIST *sfit_accounting_tres(struct sfit_accounting *accounting)
{
	if (!accounting->tres)
		accounting->tres = sfit_database_tres(&accounting->database,
						      &(slurmdb_tres_cond_t){.count = NO_VAL});
	return accounting->tres;
}

// The list borrows the strings.
static SFIT_LIST *list_of(const struct sfit_strings *strings)
{
	SFIT_LIST *list = slurm_list_create(NULL);

	for (char *word = NULL; (word = argz_next(strings->argz, strings->length, word));)
		slurm_list_append(list, word);
	return list;
}

// slurmdbd makes up such a row when it hears of a step before it has heard of the job.
static bool is_placeholder(const slurmdb_job_rec_t *row)
{
	return !(row->tres_req_str && *row->tres_req_str) && !(row->partition && *row->partition);
}

static bool index_rows(struct sfit_accounting *accounting, struct sfit_fetched *rows,
		       struct sfit_text *why)
{
	bool has_site_tres = false;

	rows->row = calloc(slurm_list_count(rows->list) + 1, sizeof(slurmdb_job_rec_t *));
	if (!rows->row)
		return sfit_fail(why, "out of memory");

	SFIT_LIST_ITERATOR *each = NULL;
	for (slurmdb_job_rec_t *row; (row = sfit_list_next(rows->list, &each));) {
		// Each resize leaves a row behind, and the last row stands for the whole attempt.
		if (row->state == JOB_RESIZING || is_placeholder(row))
			continue;
		rows->row[rows->count++] = row;
		has_site_tres = has_site_tres || sfit_row_has_site_tres(row);
	}
	return !has_site_tres ||
	       sfit_gpu_tres_learn(&accounting->gpu_tres, &accounting->database) ||
	       sfit_fail(why, "slurmdbd did not list its TRES: %s", slurm_strerror(errno));
}

static volatile sig_atomic_t real_stderr;

// libslurm aborts if some of its allocations fail, and its last words would be captured and lost.
static void explain_abort(int number __attribute__((unused)))
{
	static const char line[] = "sfit: " NO_ROOM_FOR_ANSWER "\n";

	// NOLINTNEXTLINE(bugprone-signal-handler,cert-sig30-c): POSIX lets a handler read errno
	if (errno == ENOMEM && write(real_stderr, line, sizeof(line) - 1) > 0)
		_exit(SFIT_EXIT_TROUBLE);
}

static bool ask(struct sfit_accounting *accounting, slurmdb_job_cond_t *condition,
		struct sfit_fetched *rows, struct sfit_text *why)
{
	struct sfit_capture capture;
	struct sfit_text said = {0};

	sfit_capture_begin(&capture);
	real_stderr = capture.real_stderr;
	signal(SIGABRT, explain_abort);
	*rows = (struct sfit_fetched){.list = sfit_database_jobs(&accounting->database, condition)};
	int error = errno;
	signal(SIGABRT, SIG_DFL);
	sfit_capture_end(&capture, &said);

	// Where libslurm drops the connection it also opens another, which clears errno.
	bool has_no_room = error == ENOMEM || strstr(sfit_text_str(&said), "Unable to allocate");
	sfit_text_free(&said);
	if (rows->list)
		return true;
	rows->too_wide = error == ESLURM_DB_QUERY_TOO_WIDE;
	if (has_no_room)
		return sfit_fail(why, NO_ROOM_FOR_ANSWER);
	return sfit_fail(why, "slurmdbd did not answer the query: %s",
			 error ? slurm_strerror(error) : "the connection was lost; see its log");
}

static bool fetch(struct sfit_accounting *accounting, const struct sfit_filter *filter,
		  slurmdb_job_cond_t *condition, struct sfit_fetched *rows, struct sfit_text *why)
{
	condition->flags |= JOBCOND_FLAG_DUP | JOBCOND_FLAG_NO_TRUNC;
	condition->db_flags = SLURMDB_JOB_FLAG_NOTSET;
	condition->userid_list = list_of(&filter->uids);
	condition->acct_list = list_of(&filter->accounts);
	condition->partition_list = list_of(&filter->partitions);
	if (!sfit_filter_has_globs(filter))
		condition->jobname_list = list_of(&filter->names);
	if (!filter->all_clusters) {
		condition->cluster_list = list_of(&filter->clusters);
		if (!filter->clusters.length)
			slurm_list_append(condition->cluster_list, slurm_conf.cluster_name);
	}

	bool ok = ask(accounting, condition, rows, why);
	SFIT_LIST *lists[] = {condition->userid_list,	 condition->acct_list,
			      condition->partition_list, condition->jobname_list,
			      condition->cluster_list,	 condition->state_list,
			      condition->step_list};
	for (size_t i = 0; i < SFIT_COUNT(lists); i++)
		sfit_list_free(lists[i]);
	return ok && index_rows(accounting, rows, why);
}

bool sfit_fetch_window(struct sfit_accounting *accounting, const struct sfit_filter *filter,
		       const struct sfit_window *window, struct sfit_fetched *rows,
		       struct sfit_text *why)
{
	char numbers[32][12];
	slurmdb_job_cond_t condition = {
		.flags = window->with_steps ? 0 : JOBCOND_FLAG_NO_STEP,
		.usage_start = window->from,
		.usage_end = window->to,
		.state_list = slurm_list_create(NULL),
	};

	for (unsigned i = 0; sfit_state_at(i); i++) {
		if (window->states & 1U << i) {
			snprintf(numbers[i], sizeof(numbers[i]), "%u", sfit_state_at(i)->number);
			slurm_list_append(condition.state_list, numbers[i]);
		}
	}
	return fetch(accounting, filter, &condition, rows, why);
}

static uint32_t slurm_index(uint32_t index)
{
	return index == SFIT_NO_INDEX ? NO_VAL : index;
}

bool sfit_fetch_ids(struct sfit_accounting *accounting, const struct sfit_filter *filter,
		    const struct sfit_jobid *ids, size_t count, struct sfit_fetched *rows,
		    struct sfit_text *why)
{
	slurm_selected_step_t *selected = calloc(count, sizeof(*selected));

	*rows = (struct sfit_fetched){0};
	if (!selected)
		return sfit_fail(why, "out of memory");

	slurmdb_job_cond_t condition = {.step_list = slurm_list_create(NULL)};
	for (size_t i = 0; i < count; i++) {
		selected[i] = sfit_selected_job(ids[i].id, slurm_index(ids[i].array_task),
						slurm_index(ids[i].het_offset));
		slurm_list_append(condition.step_list, &selected[i]);
	}

	bool ok = fetch(accounting, filter, &condition, rows, why);
	free(selected);
	return ok;
}

void sfit_fetched_free(struct sfit_fetched *rows)
{
	sfit_list_free(rows->list);
	free(rows->row);
	*rows = (struct sfit_fetched){0};
}
