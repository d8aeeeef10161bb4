// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Every symbol that the plugin takes from slurmctld and that Slurm's installed headers do not
 * declare, and how its interface differs between releases. The plugin is linked with
 * "-z now", so a release that lacks one of these fails at load, not at the first job.
 */
#pragma once

#include "common/policy/request/release.h"

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include <slurm/slurm.h>
#include <slurm/slurm_errno.h>
#include <slurm/slurmdb.h>
#include <slurm/spank.h> // declares slurm_error() and the other log functions

/* The plugin's entry points. Before 23.02, job_modify() has no message for the user. */
#if SFIT_SLURM_SINCE(23, 2)
#define SFIT_MESSAGE_PARAMETER , char **err_msg
#define SFIT_MESSAGE err_msg
#else
#define SFIT_MESSAGE_PARAMETER
#define SFIT_MESSAGE NULL
#endif

int init(void);
void fini(void);
int job_submit(job_desc_msg_t *desc, uint32_t submit_uid, char **err_msg);
int job_modify(job_desc_msg_t *desc, void *job_record, uint32_t submit_uid SFIT_MESSAGE_PARAMETER);

#if SFIT_SLURM_SINCE(25, 11)
#define SFIT_JOB_ID(desc) ((desc)->step_id.job_id)
#else
#define SFIT_JOB_ID(desc) ((desc)->job_id)
#endif

#if SFIT_SLURM_SINCE(26, 5)
#define SFIT_HAS_MEM_UPDATE(desc) ((desc)->mem_update_delay && (desc)->mem_update_delay != NO_VAL16)
#else
#define SFIT_HAS_MEM_UPDATE(desc) false
#endif

/* The flag for a max_nodes that Slurm derived from the task count. */
#ifdef JOB_IMPLICIT_MAX_NODES
#define SFIT_IMPLICIT_MAX_NODES JOB_IMPLICIT_MAX_NODES
#else
#define SFIT_IMPLICIT_MAX_NODES 0
#endif

/* AllowSpecResourcesUsage, in slurm_conf.conf_flags. */
#ifdef CONF_FLAG_ASRU
#define SFIT_CORE_SPEC_ALLOWED CONF_FLAG_ASRU
#else
#define SFIT_CORE_SPEC_ALLOWED CTL_CONF_ASRU
#endif

/* An update adds to the GRES that a job has, although the job then shows only the new string. */
#define SFIT_UPDATE_MERGES_GRES (!SFIT_SLURM_SINCE_PATCH(23, 2, 6))

/*
 * An update sets a job's task count to its nodes times --ntasks-per-node, even if it has --ntasks.
 * From 25.05.3 only an update that names nodes or tasks does.
 */
#define SFIT_UPDATE_DERIVES_TASKS SFIT_SLURM_SINCE(23, 2)
#define SFIT_ANY_UPDATE_DERIVES_TASKS                                                              \
	(SFIT_UPDATE_DERIVES_TASKS && !SFIT_SLURM_SINCE_PATCH(25, 5, 3))

/* An update that leaves no GRES at all clears only the strings, and the job keeps what it had. */
#define SFIT_UPDATE_KEEPS_LAST_GRES SFIT_SLURM_SINCE(23, 2)

/*
 * Slurm's allocator. All memory in a job_desc_msg_t or *err_msg comes from it and never from
 * malloc(). slurm_xfree() takes the address of the pointer, and clears it.
 */
void *slurm_xrecalloc(void **block, size_t count, size_t size, bool clear, bool try,
		      const char *file, int line, const char *function);
void slurm_xfree(void **block);
char *slurm_xstrdup(const char *text);
void slurm_xstrcat(char **text, const char *more);
void slurm_xstrfmtcat(char **text, const char *format, ...) __attribute__((format(printf, 2, 3)));

/*
 * Readable in init() and in the callbacks, which hold the config and partition locks. A
 * reconfigure frees the strings, so a thread works from copies.
 */
extern slurm_conf_t slurm_conf;
extern char *default_part_name;

/* The cluster's nodes. From 23.02 the first count includes the room for dynamic ones. */
extern int node_record_count, active_node_record_count;
#if SFIT_SLURM_SINCE(23, 2)
#define SFIT_NODE_COUNT active_node_record_count
#else
#define SFIT_NODE_COUNT node_record_count
#endif

/*
 * The association cache. Hold the lock and pass `locked`: without it, a cache that is still empty
 * is fetched from slurmdbd during the call. The strings filled in are borrowed until the unlock.
 */
enum sfit_lock_level { SFIT_NO_LOCK, SFIT_READ_LOCK };

struct sfit_assoc_locks {
	enum sfit_lock_level assoc, file, qos, res, tres, user, wckey;
};

void assoc_mgr_lock(struct sfit_assoc_locks *locks);
void assoc_mgr_unlock(struct sfit_assoc_locks *locks);
extern void *acct_db_conn;
int assoc_mgr_fill_in_assoc(void *db_conn, slurmdb_assoc_rec_t *assoc, int enforce,
			    slurmdb_assoc_rec_t **found, bool locked);
int assoc_mgr_fill_in_qos(void *db_conn, slurmdb_qos_rec_t *qos, int enforce,
			  slurmdb_qos_rec_t **found, bool locked);
void assoc_mgr_get_default_qos_info(slurmdb_assoc_rec_t *assoc, slurmdb_qos_rec_t *qos);

// NULL outside a federation. There a waiting job is submitted again to each sibling, as it stands.
extern slurmdb_federation_rec_t *fed_mgr_fed_rec;

/* Places in the cache's arrays of limits, where Slurm's own resources come first. */
enum { SFIT_TRES_ARRAY_MEM = 1, SFIT_TRES_ARRAY_BILLING = 4 };

/* Root, SlurmUser, or a user whose AdminLevel is Operator or above. */
bool validate_operator(uid_t uid);

/* NULL if there is none. The callbacks hold the job lock. */
void *find_job_record(uint32_t job_id);

/* False while the job is pending, and while its nodes are booting. */
bool test_job_nodes_ready(void *job_record);

/* The request that would create this job again. Free it with sfit_job_copy_free(). */
job_desc_msg_t *copy_job_record_to_job_desc(void *job_record);
void slurm_free_job_desc_msg(job_desc_msg_t *desc);
