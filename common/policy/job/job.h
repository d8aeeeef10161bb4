// SPDX-License-Identifier: GPL-2.0-or-later
// A job's request as plain data, with the options as they arrived. A field is an amount, a flag or
// a word (text).
#pragma once

#include "common/policy/job/field.h"
#include "common/policy/job/pool.h"

union sfit_value {
	int64_t amount;	  // also a flag
	const char *word; // borrowed, never NULL
};

// Where --distribution puts the tasks. Read it with the functions of quantity.h.
struct sfit_own_distribution {
	uint32_t plane_size;	  // 0 for arbitrary
	uint32_t listed;	  // arbitrary: the hosts of --nodelist, one for each task
	uint32_t most_on_a_host;  // of those; 0 if unknown, as without allocates_as_listed
	bool allocates_as_listed; // else only the job's steps follow the list
};

// Start from {0}. A field is in `has` only if the request holds it; the engine counts the rest as
// Slurm would. Any values are safe: the engine refuses those that are out of range.
//
//   time, time-min    0 and SFIT_UNLIMITED both mean unlimited
//   nodes, max-nodes  -N 4 sets both; a node list without -N sets only `nodes`
//   cpus              the job's least CPU count, only where tasks and nodes do not explain it
//   cpus-per-node     --mincpus, only where it is above what the tasks on a node explain
//   mem*              0 is all of the node's memory
//   gpus*             each spelling apart, summed over types; --gres=gpu:N is gpus-per-node
//   gpu-type          the types named in any of those, as a comma list
//   gres              the other items of --gres, without a prefix: "shard:2,scratch:10G"
//   exclusive         1 also for =topo; 0 for =user, =mcs and --oversubscribe
//   requeue           0 for --no-requeue
//   nice              without Slurm's offset
//   interactive       1 for srun and salloc
//   user              the owner's name, left out while it is unknown
//   spank             "plugin_option=value" items, without commas in the values
//   all-memory, group, account-tree, cpu-hours, gpu-hours
//                     never set: the engine derives them
struct sfit_job {
	uint64_t has;
	union sfit_value value[SFIT_FIELD_COUNT];
	struct sfit_own_distribution distribution; // valid only with own-distribution
};

// What the engine may ask of accounting. Each function gets this struct back, and must not block.
struct sfit_accounts {
	// The account above this one, or NULL. The text may be put in `pool`.
	const char *(*parent_of)(const struct sfit_accounts *, const char *account,
				 struct sfit_pool *pool);
	// Whether Slurm lets the job's owner use this account in that partition.
	bool (*may_charge)(const struct sfit_accounts *, const char *account,
			   const char *partition);
	// The owner's default QOS with this account in that partition, or NULL if it is unknown.
	const char *(*default_qos)(const struct sfit_accounts *, const char *account,
				   const char *partition, struct sfit_pool *pool);
};

struct sfit_cluster;

struct sfit_request {
	struct sfit_job job;
	const char *const *groups; // the owner's; those that the policy tests are enough
	size_t group_count;
	bool groups_known; // false if the owner may be in further groups
	// NULL where there is none. The partition is the one that Slurm takes without -p.
	const char *default_account, *default_qos, *default_partition;
	const struct sfit_accounts *accounts; // may be NULL
	const struct sfit_cluster *cluster;   // may be NULL
	bool cluster_is_stale; // then it still sizes the job, but rules out no partition or node
	bool wants_trace;
};

static inline bool sfit_job_has(const struct sfit_job *job, enum sfit_field field)
{
	return job->has & SFIT_BIT(field);
}

static inline int64_t sfit_job_amount(const struct sfit_job *job, enum sfit_field field,
				      int64_t if_unset)
{
	return sfit_job_has(job, field) ? job->value[field].amount : if_unset;
}

// NULL if unset.
static inline const char *sfit_job_word(const struct sfit_job *job, enum sfit_field field)
{
	return sfit_job_has(job, field) ? job->value[field].word : NULL;
}

static inline void sfit_job_unset(struct sfit_job *job, enum sfit_field field)
{
	job->has &= ~SFIT_BIT(field);
}

static inline void sfit_job_set(struct sfit_job *job, enum sfit_field field, int64_t amount)
{
	job->has |= SFIT_BIT(field);
	job->value[field].amount = amount;
}

// NULL and "" unset the field.
static inline void sfit_job_set_word(struct sfit_job *job, enum sfit_field field, const char *word)
{
	job->has |= SFIT_BIT(field);
	job->value[field].word = word;
	if (!word || !*word)
		sfit_job_unset(job, field);
}

// The fields that only one job has, or that have different values.
uint64_t sfit_job_difference(const struct sfit_job *a, const struct sfit_job *b);

// Adds a user's text, escaped, and shortened if it is long.
void sfit_add_users_text(struct sfit_text *text, const char *word);

// Adds a field that the job has as one would type it, escaped: "--mem=4G", "--nodes=2-8".
void sfit_job_add_option(struct sfit_text *text, const struct sfit_job *job, enum sfit_field field);
// Adds the title and each of the fields, with a blank before each. Adds nothing without fields.
void sfit_job_add_options(struct sfit_text *text, const char *title, const struct sfit_job *job,
			  uint64_t fields);
