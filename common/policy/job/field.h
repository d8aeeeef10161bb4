// SPDX-License-Identifier: GPL-2.0-or-later
// The fields of a job. One table defines them for the config reader, the engine and all output.
#pragma once

#include "common/util/units.h"

#include <stdbool.h>
#include <stddef.h>

enum sfit_field {
	SFIT_TIME,
	SFIT_NODES, // in a job, the lower end of its node range
	SFIT_NTASKS,
	SFIT_NTASKS_PER_NODE,
	SFIT_CPUS,
	SFIT_CPUS_PER_NODE,
	SFIT_CPUS_PER_TASK,
	SFIT_CPUS_PER_GPU,
	SFIT_THREADS_PER_CORE,
	SFIT_MEM,
	SFIT_MEM_PER_CPU,
	SFIT_MEM_PER_GPU,
	SFIT_GPUS,
	SFIT_GPUS_PER_NODE,
	SFIT_TMP,
	SFIT_NICE,
	SFIT_ARRAY_SIZE,
	SFIT_ARRAY_THROTTLE,
	SFIT_CPU_HOURS,
	SFIT_GPU_HOURS,

	// Further spellings that a job can have but a policy cannot limit.
	SFIT_MAX_NODES,
	SFIT_TIME_MIN,
	SFIT_GPUS_PER_TASK,
	SFIT_GPUS_PER_SOCKET,
	SFIT_SOCKETS_PER_NODE,
	SFIT_NTASKS_PER_GPU,
	SFIT_NTASKS_PER_SOCKET,
	SFIT_NTASKS_PER_CORE,
	SFIT_OVERCOMMIT,
	SFIT_USE_MIN_NODES,
	SFIT_MULTITHREAD,
	SFIT_OWN_DISTRIBUTION,
	SFIT_UNCOUNTED_NODES,

	SFIT_EXCLUSIVE,
	SFIT_REQUEUE,
	SFIT_HOLD,
	SFIT_INTERACTIVE,
	SFIT_ALL_MEMORY,

	SFIT_PARTITION,
	SFIT_QOS,
	SFIT_ACCOUNT,
	SFIT_RESERVATION,
	SFIT_WCKEY,
	SFIT_JOB_NAME,
	SFIT_COMMENT,
	SFIT_CONSTRAINT,
	SFIT_PREFER,
	SFIT_LICENSES,
	SFIT_GRES,
	SFIT_GPU_TYPE,
	SFIT_NODELIST,
	SFIT_EXCLUDE,
	SFIT_CHDIR,
	SFIT_MAIL_USER,
	SFIT_SPANK,
	SFIT_SUBMIT_HOST,
	SFIT_USER,
	SFIT_GROUP,
	SFIT_ACCOUNT_TREE,

	SFIT_FIELD_COUNT,
	SFIT_NO_FIELD = SFIT_FIELD_COUNT,
	SFIT_AMOUNT_COUNT = SFIT_MAX_NODES, // the amounts that a policy can limit come first
};

// A set of fields is a uint64_t of these bits.
#define SFIT_BIT(field) (UINT64_C(1) << (field))
#define SFIT_ALL_FIELDS (SFIT_BIT(SFIT_FIELD_COUNT) - 1)
#define SFIT_WORD_FIELDS (SFIT_ALL_FIELDS & ~(SFIT_BIT(SFIT_PARTITION) - 1))
#define SFIT_MEMORY_FAMILY                                                                         \
	(SFIT_BIT(SFIT_MEM) | SFIT_BIT(SFIT_MEM_PER_CPU) | SFIT_BIT(SFIT_MEM_PER_GPU))
#define SFIT_GPU_FAMILY                                                                            \
	(SFIT_BIT(SFIT_GPUS) | SFIT_BIT(SFIT_GPUS_PER_NODE) | SFIT_BIT(SFIT_GPUS_PER_TASK) |       \
	 SFIT_BIT(SFIT_GPUS_PER_SOCKET))
#define SFIT_TASK_FAMILY                                                                           \
	(SFIT_BIT(SFIT_NTASKS) | SFIT_BIT(SFIT_NTASKS_PER_NODE) | SFIT_BIT(SFIT_CPUS_PER_TASK) |   \
	 SFIT_BIT(SFIT_CPUS_PER_GPU) | SFIT_BIT(SFIT_NTASKS_PER_GPU) |                             \
	 SFIT_BIT(SFIT_NTASKS_PER_SOCKET))
#define SFIT_HOURS_FIELDS (SFIT_BIT(SFIT_CPU_HOURS) | SFIT_BIT(SFIT_GPU_HOURS))

// Removes the first field from a set that is not empty: while (set) use(sfit_next_field(&set)).
static inline enum sfit_field sfit_next_field(uint64_t *set)
{
	enum sfit_field field = (enum sfit_field)__builtin_ctzll(*set);

	*set &= *set - 1;
	return field;
}

enum sfit_field_type {
	SFIT_TYPE_COUNT,
	SFIT_TYPE_TIME, // minutes, or SFIT_UNLIMITED
	SFIT_TYPE_SIZE, // MiB
	SFIT_TYPE_FLAG, // 0 or 1
	SFIT_TYPE_WORD,
};

enum sfit_field_trait {
	SFIT_IN_POLICY = 1 << 0,  // a policy can name it
	SFIT_SETTABLE = 1 << 1,	  // by `default` and `set`
	SFIT_APPENDABLE = 1 << 2, // by `add`
	SFIT_NOT_OPTION = 1 << 3, // a fact about the job, which can only be tested
	SFIT_IS_LIST = 1 << 4,	  // of several items
	SFIT_IGNORES_CASE = 1 << 5,
	SFIT_CLIENT_KEEPS = 1 << 6, // srun and salloc go on using the value that was typed
};

struct sfit_field_info {
	const char *name;   // in sfit.yaml and JSON
	const char *option; // in messages: "--mincpus"
	enum sfit_field_type type;
	unsigned traits;
	int64_t largest; // of an amount that Slurm can hold
	const char *description;
};

extern const struct sfit_field_info sfit_fields[SFIT_FIELD_COUNT];

// Whether a key is this name, given that case is ignored and '_' equals '-'.
bool sfit_name_is(const char *key, const char *name);

// SFIT_NO_FIELD if a policy can name no such field.
enum sfit_field sfit_field_find(const char *name);

// The fields that have all these traits.
uint64_t sfit_fields_with(unsigned traits);

// The fields that cannot stand beside this one, as they ask for the same thing.
uint64_t sfit_rival_spellings(enum sfit_field field);

// Reads an amount or a flag, as the parsers of units.h do, and checks its range.
const char *sfit_field_parse(enum sfit_field field, const char *text, int64_t *amount);

// An amount as sbatch takes it, or "true" or "false".
struct sfit_label sfit_field_format(enum sfit_field field, int64_t amount);
