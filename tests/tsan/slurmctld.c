// SPDX-License-Identifier: GPL-2.0-or-later
// The least of slurmctld that lets submissions be judged outside it. It takes no locks, so that
// none can hide a race.
#include "job_submit/slurmctld.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#pragma GCC diagnostic ignored "-Wunused-parameter"
// NOLINTBEGIN(misc-unused-parameters)

slurm_conf_t slurm_conf;
char *default_part_name;
int node_record_count, active_node_record_count;
void *acct_db_conn;
slurmdb_federation_rec_t *fed_mgr_fed_rec;

void *slurm_xrecalloc(void **block, size_t count, size_t size, bool clear, bool try,
		      const char *file, int line, const char *function)
{
	return *block = reallocarray(*block, count, size);
}

void slurm_xfree(void **block)
{
	free(*block);
	*block = NULL;
}

char *slurm_xstrdup(const char *text)
{
	return text ? strdup(text) : NULL;
}

void slurm_xstrcat(char **text, const char *more)
{
	char *old = *text;

	if (asprintf(text, "%s%s", old ? old : "", more) < 0)
		abort();
	free(old);
}

void slurm_xstrfmtcat(char **text, const char *format, ...)
{
	va_list arguments;
	char *more;

	va_start(arguments, format);
	if (vasprintf(&more, format, arguments) < 0)
		abort();
	va_end(arguments);
	slurm_xstrcat(text, more);
	free(more);
}

// clang-format off
void slurm_error(const char *format, ...) {}
void slurm_debug(const char *format, ...) {}
void slurm_info(const char *format, ...) {}
void assoc_mgr_lock(struct sfit_assoc_locks *locks) {}
void assoc_mgr_unlock(struct sfit_assoc_locks *locks) {}
int assoc_mgr_fill_in_assoc(void *db_conn, slurmdb_assoc_rec_t *assoc, int enforce,
			    slurmdb_assoc_rec_t **found, bool locked) { return SLURM_SUCCESS; }
int assoc_mgr_fill_in_qos(void *db_conn, slurmdb_qos_rec_t *qos, int enforce,
			  slurmdb_qos_rec_t **found, bool locked) { return SLURM_SUCCESS; }
void assoc_mgr_get_default_qos_info(slurmdb_assoc_rec_t *assoc, slurmdb_qos_rec_t *qos)
	{ qos->name = (char *)"normal"; }
void *find_job_record(uint32_t job_id) { abort(); }
bool test_job_nodes_ready(void *job_record) { abort(); }
bool validate_operator(uid_t uid) { return uid == 0; }
job_desc_msg_t *copy_job_record_to_job_desc(void *job_record) { abort(); }
void slurm_free_job_desc_msg(job_desc_msg_t *desc) { abort(); }
// clang-format on
// NOLINTEND(misc-unused-parameters)
