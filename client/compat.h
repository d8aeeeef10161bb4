// SPDX-License-Identifier: GPL-2.0-or-later
// What the programs use of libslurm that its installed headers lack, and all that differs for them
// between the supported releases.
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <time.h>

#include <slurm/slurm.h>
#include <slurm/slurm_errno.h>
#include <slurm/slurmdb.h>

// List and hostlist_t were pointers up to 23.02, and List and ListIterator are gone from 24.11.
// The structs behind them have kept their tags.
#define SFIT_LIST struct xlist
#define SFIT_LIST_ITERATOR struct listIterator
#define SFIT_HOSTLIST struct hostlist

// A list of one item, which it borrows.
static inline SFIT_LIST *sfit_list_of(const void *item)
{
	SFIT_LIST *list = slurm_list_create(NULL);

	slurm_list_append(list, (void *)item);
	return list;
}

static inline void sfit_list_free(SFIT_LIST *list)
{
	if (list)
		slurm_list_destroy(list);
}

// Steps through a list, which may be NULL. Start `each` from NULL, and go on to the end.
static inline void *sfit_list_next(SFIT_LIST *list, SFIT_LIST_ITERATOR **each)
{
	if (!list)
		return NULL;
	if (!*each)
		*each = slurm_list_iterator_create(list);
	void *item = slurm_list_next(*each);

	if (!item)
		slurm_list_iterator_destroy(*each);
	return item;
}

// slurm.conf as slurm_init() read it.
extern slurm_conf_t slurm_conf;

// Selects a job with all its steps. `array_task` and `het_offset` may be NO_VAL or
// SFIT_NO_INDEX.
static inline slurm_selected_step_t sfit_selected_job(uint32_t job_id, uint32_t array_task,
						      uint32_t het_offset)
{
	return (slurm_selected_step_t){
		.array_task_id = array_task < NO_VAL ? array_task : NO_VAL,
		.het_job_offset = het_offset < NO_VAL ? het_offset : NO_VAL,
		.step_id = {.job_id = job_id, .step_het_comp = NO_VAL, .step_id = NO_VAL},
	};
}

// sacct's reader of -S and -E. Sets errno to ESLURM_INVALID_TIME_VALUE, and prints, if it fails.
time_t slurm_parse_time(const char *text, int past);

// "NO", "NODE", "USER", "MCS" or "TOPO"; NULL where accounting does not store it.
static inline const char *sfit_stored_exclusivity(const slurmdb_job_rec_t *job
						  __attribute__((unused)))
{
#if SLURM_VERSION_NUMBER >= SLURM_VERSION_NUM(26, 5, 0)
	return job->exclusive;
#else
	return NULL;
#endif
}

// For a slurmdb_assoc_cond_t: sacctmgr's WithSubAccounts.
#ifdef ASSOC_COND_FLAG_SUB_ACCTS
#define SFIT_WITH_SUB_ACCOUNTS .flags = ASSOC_COND_FLAG_SUB_ACCTS
#else
#define SFIT_WITH_SUB_ACCOUNTS .with_sub_accts = 1
#endif

// The flags of SelectTypeParameters, which have changed their prefix.
#ifdef CR_MEMORY
#define SFIT_SELECT(flag) CR_##flag
#else
#define SFIT_SELECT(flag) SELECT_##flag
#endif

// A partition's ExclusiveTopo, which gives jobs whole nodes.
#ifdef PART_FLAG_EXCLUSIVE_TOPO
#define SFIT_EXCLUSIVE_TOPO PART_FLAG_EXCLUSIVE_TOPO
#else
#define SFIT_EXCLUSIVE_TOPO 0
#endif

// The PriorityFlag under which GRES are charged on top of the most expensive of CPUs, memory and
// nodes.
#ifdef PRIORITY_FLAGS_MAX_TRES_GRES
#define SFIT_MAX_TRES_GRES PRIORITY_FLAGS_MAX_TRES_GRES
#else
#define SFIT_MAX_TRES_GRES 0
#endif
