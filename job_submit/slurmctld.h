// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Every symbol that the plugin takes from slurmctld and that Slurm's installed headers do not
 * declare, and every difference between the supported releases. The plugin is linked with
 * "-z now", so a release that lacks one of these fails at load, not at the first job.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include <slurm/slurm.h>
#include <slurm/slurm_errno.h>
#include <slurm/slurmdb.h>

/* job_modify() has an err_msg parameter. */
#define SFIT_MODIFY_HAS_MESSAGE (SLURM_VERSION_NUMBER >= SLURM_VERSION_NUM(23, 2, 0))

/* The list of node counts from "-N 2,4,8", as a char **, or NULL where Slurm has none. */
#if SLURM_VERSION_NUMBER >= SLURM_VERSION_NUM(23, 2, 0)
#define SFIT_JOB_SIZES(desc) (&(desc)->job_size_str)
#else
#define SFIT_JOB_SIZES(desc) ((void)(desc), (char **)NULL)
#endif

#if SLURM_VERSION_NUMBER >= SLURM_VERSION_NUM(25, 11, 0)
#define SFIT_JOB_ID(desc) ((desc)->step_id.job_id)
#else
#define SFIT_JOB_ID(desc) ((desc)->job_id)
#endif

/* What precedes a GRES name in the tres_per_* strings. */
#if SLURM_VERSION_NUMBER >= SLURM_VERSION_NUM(23, 11, 0)
#define SFIT_GRES_PREFIX "gres/"
#else
#define SFIT_GRES_PREFIX "gres:"
#endif

/* What precedes the count when tres_per_task repeats --cpus-per-task; empty where it does not. */
#if SLURM_VERSION_NUMBER >= SLURM_VERSION_NUM(24, 5, 0)
#define SFIT_TASK_CPU_PREFIX "cpu="
#elif SLURM_VERSION_NUMBER >= SLURM_VERSION_NUM(23, 11, 0)
#define SFIT_TASK_CPU_PREFIX "cpu:"
#else
#define SFIT_TASK_CPU_PREFIX ""
#endif

/* Logging, as spank.h declares it. */
void slurm_error(const char *format, ...) __attribute__((format(printf, 1, 2)));
void slurm_info(const char *format, ...) __attribute__((format(printf, 1, 2)));
void slurm_verbose(const char *format, ...) __attribute__((format(printf, 1, 2)));
void slurm_debug(const char *format, ...) __attribute__((format(printf, 1, 2)));

/*
 * Slurm's allocator. Whatever hangs off a job_desc_msg_t or *err_msg comes from it and never from
 * malloc(). slurm_xfree() takes the address of the pointer, and clears it.
 */
void *slurm_xrecalloc(void **block, size_t count, size_t size, bool clear, bool try,
		      const char *file, int line, const char *function);
void slurm_xfree(void **block);
char *slurm_xstrdup(const char *text);
void slurm_xstrfmtcat(char **text, const char *format, ...) __attribute__((format(printf, 2, 3)));

/*
 * Readable in init() and in the callbacks, which hold the config and partition locks. A
 * reconfigure frees the strings, so a thread works from copies.
 */
extern slurm_conf_t slurm_conf;
extern char *default_part_name;

/* The association cache. Strings that these fill in are borrowed: copy them at once. */
extern void *acct_db_conn;
extern uint16_t accounting_enforce;
int assoc_mgr_fill_in_assoc(void *db_conn, slurmdb_assoc_rec_t *assoc, int enforce,
			    slurmdb_assoc_rec_t **found, bool locked);
int assoc_mgr_fill_in_qos(void *db_conn, slurmdb_qos_rec_t *qos, int enforce,
			  slurmdb_qos_rec_t **found, bool locked);
void assoc_mgr_get_default_qos_info(slurmdb_assoc_rec_t *assoc, slurmdb_qos_rec_t *qos);

/* Root, SlurmUser, or a user whose AdminLevel is Operator or above. */
bool validate_operator(uid_t uid);

/* The request that would create this job anew. See free_job_copy() for how to release it. */
job_desc_msg_t *copy_job_record_to_job_desc(void *job_record);
void slurm_free_job_desc_msg(job_desc_msg_t *desc);
