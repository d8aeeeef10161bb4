// SPDX-License-Identifier: GPL-2.0-or-later
// Follows slurmctld's acct_policy.c: of each kind of limit, the first QOS that sets it decides, and
// the association counts only if neither does.
#include "job_submit/account_limits.h"

#include "common/policy/cluster/cluster.h"
#include "job_submit/slurmctld.h"

#include <math.h>
#include <stddef.h>
#include <string.h>

#define NAME_BYTES_MAX 1024

enum measure { OF_JOB, OF_NODE, IN_MINUTES, IN_BUDGET, AT_LEAST };

struct kind_of_limit {
	enum measure measure;
	size_t in_qos, in_association; // offsets; 0 if it has none
	bool binds_children;
	bool has_factor; // a QOS's LimitFactor scales the association's limit
};

#define QOS(name) offsetof(slurmdb_qos_rec_t, name##_ctld)
#define ASSOCIATION(name) offsetof(slurmdb_assoc_rec_t, name##_ctld)

static const struct kind_of_limit kinds[] = {
	{OF_JOB, QOS(max_tres_pj), ASSOCIATION(max_tres), false, true},
	{OF_JOB, QOS(max_tres_pu), 0, false, false},
	{OF_JOB, QOS(max_tres_pa), 0, false, false},
	{OF_JOB, QOS(grp_tres), ASSOCIATION(grp_tres), true, true},
	{OF_NODE, QOS(max_tres_pn), ASSOCIATION(max_tres_pn), false, false},
	{IN_MINUTES, QOS(max_tres_mins_pj), ASSOCIATION(max_tres_mins), false, false},
	{IN_MINUTES, QOS(max_tres_run_mins_pu), 0, false, false},
	{IN_MINUTES, QOS(max_tres_run_mins_pa), 0, false, false},
	{IN_MINUTES, QOS(grp_tres_run_mins), ASSOCIATION(grp_tres_run_mins), true, false},
	{IN_BUDGET, QOS(grp_tres_mins), ASSOCIATION(grp_tres_mins), true, false},
	{AT_LEAST, QOS(min_tres_pj), 0, false, false},
};

struct sources {
	const slurmdb_qos_rec_t *first, *second; // any may be NULL
	const slurmdb_assoc_rec_t *association;
	bool counts_usage; // against a budget
};

static double limit_in(const void *record, size_t offset, int tres)
{
	const uint64_t *limits =
		record && offset ? *(uint64_t *const *)((const char *)record + offset) : NULL;

	return limits && limits[tres] < NO_VAL64 ? (double)limits[tres] : INFINITY;
}

static double factor_or_one(double factor)
{
	return factor > 0 && factor < NO_VAL ? factor : 1;
}

// Minutes that have been used, or are promised to running jobs.
static double spent(const long double *used, const uint64_t *promised, int tres)
{
	return ((used ? (double)used[tres] : 0) + (promised ? (double)promised[tres] : 0)) / 60;
}

// For a QOS or an association, whose usages are of different types.
#define LEFT_IN(record, offset, is_budget, tres)                                                   \
	(limit_in(record, offset, tres) -                                                          \
	 ((is_budget) && (record) && (record)->usage                                               \
		  ? spent((record)->usage->usage_tres_raw,                                         \
			  (record)->usage->grp_used_tres_run_secs, tres)                           \
		  : 0))

static double limit_factor(const struct sources *sources)
{
	const slurmdb_qos_rec_t *qos = sources->first && sources->first->limit_factor < NO_VAL
					       ? sources->first
					       : sources->second;

	return qos ? factor_or_one(qos->limit_factor) : 1;
}

static double limit_of(const struct sources *sources, const struct kind_of_limit *kind, int tres)
{
	const bool is_budget = kind->measure == IN_BUDGET && sources->counts_usage;
	double limit = LEFT_IN(sources->first, kind->in_qos, is_budget, tres);

	if (isinf(limit))
		limit = LEFT_IN(sources->second, kind->in_qos, is_budget, tres);
	if (isfinite(limit))
		return limit;
	for (const slurmdb_assoc_rec_t *at = sources->association; at;
	     at = kind->binds_children && at->usage ? at->usage->parent_assoc_ptr : NULL)
		limit = fmin(limit, LEFT_IN(at, kind->in_association, is_budget, tres));
	return kind->has_factor ? limit * limit_factor(sources) : limit;
}

static struct sfit_account_limits limits_of(const struct sources *sources,
					    const struct sfit_room *room, double usage_factor)
{
	const double minutes = room->size.minutes * usage_factor;
	const double refund = room->unused_minutes * usage_factor;
	struct sfit_account_limits limits = SFIT_NO_ACCOUNT_LIMITS;

	for (const struct kind_of_limit *kind = kinds; kind < kinds + SFIT_COUNT(kinds); kind++) {
		double mem = limit_of(sources, kind, SFIT_TRES_ARRAY_MEM);
		double billing = limit_of(sources, kind, SFIT_TRES_ARRAY_BILLING);
		double per =
			kind->measure == IN_MINUTES || kind->measure == IN_BUDGET ? minutes : 1;

		if (kind->measure == IN_BUDGET) {
			mem += fmax(room->size.mem * refund, 0);
			billing += fmax(room->size.billing * refund, 0);
		}
		if (kind->measure == AT_LEAST) {
			limits.least_mem = isfinite(mem) ? mem : 0;
		} else if (kind->measure == OF_NODE) {
			limits.mem_per_node = mem;
		} else {
			limits.mem = fmin(limits.mem, mem / per);
			limits.billing = fmin(limits.billing, billing / per);
		}
	}
	return limits;
}

static const slurmdb_qos_rec_t *find_qos(slurmdb_qos_rec_t wanted)
{
	slurmdb_qos_rec_t *found = NULL;

	if (wanted.id || wanted.name)
		assoc_mgr_fill_in_qos(acct_db_conn, &wanted, 0, &found, true);
	return found;
}

static char *unless_long(const char *name)
{
	return name && strnlen(name, NAME_BYTES_MAX) < NAME_BYTES_MAX ? (char *)name : NULL;
}

struct sfit_account_limits sfit_find_account_limits(const struct sfit_room *room, uid_t owner)
{
	if (!room->partition || !(slurm_conf.accounting_storage_enforce & SFIT_ENFORCE_LIMITS))
		return SFIT_NO_ACCOUNT_LIMITS;

	const struct sfit_job *job = &room->request->job;
	struct sfit_assoc_locks locks = {
		.assoc = SFIT_READ_LOCK, .qos = SFIT_READ_LOCK, .user = SFIT_READ_LOCK};
	slurmdb_assoc_rec_t *association = NULL,
			    wanted = {.uid = owner,
				      .acct = unless_long(sfit_job_word(job, SFIT_ACCOUNT)),
				      .partition = (char *)room->partition->name};
	slurmdb_qos_rec_t named = {.name = unless_long(sfit_job_word(job, SFIT_QOS))};

	assoc_mgr_lock(&locks);
	assoc_mgr_fill_in_assoc(acct_db_conn, &wanted, 0, &association, true);
	if (!named.name)
		assoc_mgr_get_default_qos_info(association, &named);

	const slurmdb_qos_rec_t *own = find_qos(named);
	const slurmdb_qos_rec_t *partitions =
		find_qos((slurmdb_qos_rec_t){.name = (char *)room->partition->qos});
	bool is_own_first = own && (!partitions || own->flags & QOS_FLAG_OVER_PART_QOS);
	struct sfit_account_limits limits = limits_of(
		&(struct sources){is_own_first ? own : partitions, is_own_first ? partitions : own,
				  association, !room->has_started},
		room, own ? factor_or_one(own->usage_factor) : 1);

	assoc_mgr_unlock(&locks);
	limits.are_lifted_by_update = !room->has_started && validate_operator(owner);
	return limits;
}
