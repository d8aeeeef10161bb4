// SPDX-License-Identifier: GPL-2.0-or-later
// The fields of a job. One table defines them for the config reader, the engine and all output.
#pragma once

#include "common/util/units.h"

#include <stdbool.h>
#include <stddef.h>

// Each row has a field and the members of its struct sfit_field_info; field.c defines the short
// names. The order matters: amounts that a policy can limit, then from SFIT_MAX_NODES other
// amounts and flags, then from SFIT_PARTITION words. A job's SFIT_NODES is the low end of its
// range.
// clang-format off
#define SFIT_FIELDS(X) \
	X(SFIT_TIME, "time", "--time", TIME, SET, MAX_32, "Time limit") \
	X(SFIT_NODES, "nodes", "--nodes", COUNT, SET, MAX_32, "Nodes") \
	X(SFIT_NTASKS, "ntasks", "--ntasks", COUNT, SET | KEPT, MAX_32, "Tasks of the job") \
	X(SFIT_NTASKS_PER_NODE, "ntasks-per-node", "--ntasks-per-node", COUNT, SET | KEPT, MAX_16, \
	  "Tasks on a node") \
	X(SFIT_CPUS, "cpus", "NumCPUs", COUNT, TESTED, MAX_32, "CPUs of the job") \
	X(SFIT_CPUS_PER_NODE, "cpus-per-node", "--mincpus", COUNT, SET | KEPT, MAX_16, \
	  "CPUs on a node") \
	X(SFIT_CPUS_PER_TASK, "cpus-per-task", "--cpus-per-task", COUNT, SET | KEPT, MAX_16, \
	  "CPUs for each task") \
	X(SFIT_CPUS_PER_GPU, "cpus-per-gpu", "--cpus-per-gpu", COUNT, SET | KEPT, MAX_16, \
	  "CPUs for each GPU") \
	X(SFIT_THREADS_PER_CORE, "threads-per-core", "--threads-per-core", COUNT, SET | KEPT, MAX_16, \
	  "Hardware threads used in a core") \
	X(SFIT_MEM, "mem", "--mem", SIZE, SET, MAX_MIB, "Memory on a node") \
	X(SFIT_MEM_PER_CPU, "mem-per-cpu", "--mem-per-cpu", SIZE, SET, MAX_MIB, \
	  "Memory for each CPU") \
	X(SFIT_MEM_PER_GPU, "mem-per-gpu", "--mem-per-gpu", SIZE, SET, MAX_MIB, \
	  "Memory for each GPU") \
	X(SFIT_GPUS, "gpus", "--gpus", COUNT, SET | KEPT, MAX_32, "GPUs of the job") \
	X(SFIT_GPUS_PER_NODE, "gpus-per-node", "--gpus-per-node", COUNT, SET | KEPT, MAX_32, \
	  "GPUs on a node") \
	X(SFIT_TMP, "tmp", "--tmp", SIZE, SET, MAX_32, "Temporary disk space on a node") \
	X(SFIT_NICE, "nice", "--nice", COUNT, SET, MAX_NICE, "Lowering of priority") \
	X(SFIT_ARRAY_SIZE, "array-size", "--array", COUNT, TESTED, MAX_32, "Tasks of a job array") \
	X(SFIT_ARRAY_THROTTLE, "array-throttle", "ArrayTaskThrottle", COUNT, SET, MAX_32, \
	  "Tasks of a job array that may run at once") \
	X(SFIT_CPU_HOURS, "cpu-hours", "CPU-hours", COUNT, FACT, MAX_HOURS, \
	  "CPUs of the job times its time limit") \
	X(SFIT_GPU_HOURS, "gpu-hours", "GPU-hours", COUNT, FACT, MAX_HOURS, \
	  "GPUs of the job times its time limit") \
	X(SFIT_MAX_NODES, "max-nodes", "--nodes", COUNT, 0, MAX_32, "Top of the node range") \
	X(SFIT_TIME_MIN, "time-min", "--time-min", TIME, TESTED, MAX_32, \
	  "Shortest time limit that will do") \
	X(SFIT_GPUS_PER_TASK, "gpus-per-task", "--gpus-per-task", COUNT, KEPT, MAX_32, \
	  "GPUs for each task") \
	X(SFIT_GPUS_PER_SOCKET, "gpus-per-socket", "--gpus-per-socket", COUNT, KEPT, MAX_32, \
	  "GPUs on a socket") \
	X(SFIT_SOCKETS_PER_NODE, "sockets-per-node", "--sockets-per-node", COUNT, 0, MAX_16, \
	  "Sockets on a node") \
	X(SFIT_NTASKS_PER_GPU, "ntasks-per-gpu", "--ntasks-per-gpu", COUNT, KEPT, MAX_16, \
	  "Tasks for each GPU") \
	X(SFIT_NTASKS_PER_SOCKET, "ntasks-per-socket", "--ntasks-per-socket", COUNT, KEPT, MAX_16, \
	  "Tasks on a socket") \
	X(SFIT_NTASKS_PER_CORE, "ntasks-per-core", "--ntasks-per-core", COUNT, KEPT, MAX_16, \
	  "Tasks on a core") \
	X(SFIT_OVERCOMMIT, "overcommit", "--overcommit", FLAG, 0, 1, \
	  "The tasks on a node share CPUs") \
	X(SFIT_USE_MIN_NODES, "use-min-nodes", "--use-min-nodes", FLAG, 0, 1, \
	  "Aim for the fewest nodes in the range") \
	X(SFIT_MULTITHREAD, "multithread", "--hint=multithread", FLAG, 0, 1, \
	  "Tasks may share a core") \
	X(SFIT_OWN_DISTRIBUTION, "own-distribution", "--distribution", FLAG, SFIT_NOT_OPTION, 1, \
	  "Plane or arbitrary, so Slurm does not pack tasks into cores") \
	X(SFIT_UNCOUNTED_NODES, "uncounted-nodes", "--nodelist", FLAG, SFIT_NOT_OPTION, 1, \
	  "There is no telling how many nodes the node list names") \
	X(SFIT_EXCLUSIVE, "exclusive", "--exclusive", FLAG, SET, 1, "Whole nodes") \
	X(SFIT_OVERSUBSCRIBE, "oversubscribe", "--oversubscribe", FLAG, SET, 1, \
	  "May share its CPUs with other jobs") \
	X(SFIT_REQUEUE, "requeue", "--requeue", FLAG, SET, 1, "May be requeued") \
	X(SFIT_HOLD, "hold", "--hold", FLAG, SET, 1, "Submitted in a held state") \
	X(SFIT_INTERACTIVE, "interactive", "srun or salloc", FLAG, FACT, 1, "From srun or salloc") \
	X(SFIT_ALL_MEMORY, "all-memory", "--mem=0", FLAG, FACT, 1, "Asks for --mem=0") \
	X(SFIT_PARTITION, "partition", "--partition", WORD, TESTED | LIST, 0, "Partition") \
	X(SFIT_QOS, "qos", "--qos", WORD, SET | LIST | ANY_CASE, 0, "Quality of service") \
	X(SFIT_ACCOUNT, "account", "--account", WORD, SET | ANY_CASE, 0, "Account") \
	X(SFIT_RESERVATION, "reservation", "--reservation", WORD, SET | LIST, 0, "Reservation") \
	X(SFIT_WCKEY, "wckey", "--wckey", WORD, SET, 0, "Workload characterization key") \
	X(SFIT_JOB_NAME, "job-name", "--job-name", WORD, SET, 0, "Job name") \
	X(SFIT_COMMENT, "comment", "--comment", WORD, SET, 0, "The user's comment") \
	X(SFIT_CONSTRAINT, "constraint", "--constraint", WORD, SET | LIST | ADDED, 0, \
	  "Node features that the job needs") \
	X(SFIT_PREFER, "prefer", "--prefer", WORD, SET | LIST | ADDED, 0, \
	  "Node features that the job would like") \
	X(SFIT_LICENSES, "licenses", "--licenses", WORD, SET | LIST | ADDED, MAX_32, \
	  "Licenses") \
	X(SFIT_GRES, "gres", "--gres", WORD, SET | LIST, 0, "Generic resources on a node") \
	X(SFIT_GPU_TYPE, "gpu-type", "GPU type", WORD, SET | LIST | KEPT, 0, \
	  "Type in any request for GPUs") \
	X(SFIT_NODELIST, "nodelist", "--nodelist", WORD, SET | LIST, 0, "Nodes asked for by name") \
	X(SFIT_EXCLUDE, "exclude", "--exclude", WORD, SET | LIST | ADDED, 0, "Nodes to avoid") \
	X(SFIT_CHDIR, "chdir", "--chdir", WORD, SET, 0, "Working directory") \
	X(SFIT_OUTPUT, "output", "--output", WORD, SET, 0, "File for a batch job's output") \
	X(SFIT_ERROR, "error", "--error", WORD, SET, 0, "File for a batch job's errors") \
	X(SFIT_MAIL_TYPE, "mail-type", "--mail-type", WORD, SET | LIST | ANY_CASE, 0, \
	  "Events that cause a mail") \
	X(SFIT_MAIL_USER, "mail-user", "--mail-user", WORD, SET | LIST, 0, "Mail address") \
	X(SFIT_SPANK, "spank", "SPANK option", WORD, TESTED | LIST, 0, \
	  "Options of SPANK plugins, as PLUGIN_OPTION=VALUE") \
	X(SFIT_SUBMIT_HOST, "submit-host", "submit host", WORD, FACT, 0, \
	  "The host that the request came from") \
	X(SFIT_USER, "user", "user", WORD, FACT, 0, "The job's owner") \
	X(SFIT_GROUP, "group", "group", WORD, FACT, 0, "Any group of the job's owner") \
	X(SFIT_ACCOUNT_TREE, "account-tree", "account", WORD, FACT | ANY_CASE, 0, \
	  "The job's account, or any above it")
// clang-format on

#define SFIT_FIELD_ID(field, ...) field,
enum sfit_field {
	SFIT_FIELDS(SFIT_FIELD_ID) SFIT_FIELD_COUNT,
	SFIT_NO_FIELD = SFIT_FIELD_COUNT,
	SFIT_AMOUNT_COUNT = SFIT_MAX_NODES, // the amounts that a policy can limit come first
};

// A set of fields is a uint64_t of these bits.
#define SFIT_BIT(field) (UINT64_C(1) << (field))
#define SFIT_ALL_FIELDS (SFIT_BIT(SFIT_FIELD_COUNT) - 1)
#define SFIT_WORD_FIELDS (SFIT_ALL_FIELDS & ~(SFIT_BIT(SFIT_PARTITION) - 1))
#define SFIT_MEMORY_FAMILY                                                                         \
	(SFIT_BIT(SFIT_MEM) | SFIT_BIT(SFIT_MEM_PER_CPU) | SFIT_BIT(SFIT_MEM_PER_GPU))
#define SFIT_CPU_FAMILY                                                                            \
	(SFIT_BIT(SFIT_CPUS) | SFIT_BIT(SFIT_CPUS_PER_NODE) | SFIT_BIT(SFIT_CPUS_PER_TASK) |       \
	 SFIT_BIT(SFIT_CPUS_PER_GPU))
#define SFIT_GPU_FAMILY                                                                            \
	(SFIT_BIT(SFIT_GPUS) | SFIT_BIT(SFIT_GPUS_PER_NODE) | SFIT_BIT(SFIT_GPUS_PER_TASK) |       \
	 SFIT_BIT(SFIT_GPUS_PER_SOCKET))
#define SFIT_TASK_FAMILY                                                                           \
	(SFIT_BIT(SFIT_NTASKS) | SFIT_BIT(SFIT_NTASKS_PER_NODE) | SFIT_BIT(SFIT_CPUS_PER_TASK) |   \
	 SFIT_BIT(SFIT_CPUS_PER_GPU) | SFIT_BIT(SFIT_NTASKS_PER_GPU) |                             \
	 SFIT_BIT(SFIT_NTASKS_PER_SOCKET))
#define SFIT_NODE_RANGE (SFIT_BIT(SFIT_NODES) | SFIT_BIT(SFIT_MAX_NODES))
// Slurm keeps these in one member, so a job cannot have both true.
#define SFIT_SHARING (SFIT_BIT(SFIT_EXCLUSIVE) | SFIT_BIT(SFIT_OVERSUBSCRIBE))
#define SFIT_LOG_FILES (SFIT_BIT(SFIT_OUTPUT) | SFIT_BIT(SFIT_ERROR))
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
	SFIT_NOT_OPTION = 1 << 3, // a fact about the job; can only be tested
	SFIT_IS_LIST = 1 << 4,	  // of several items
	SFIT_IGNORES_CASE = 1 << 5,
	SFIT_CLIENT_KEEPS = 1 << 6, // srun and salloc go on using the value that was typed
};

struct sfit_field_info {
	const char *name;   // in sfit.yaml and JSON
	const char *option; // in messages: "--mincpus"
	enum sfit_field_type type;
	unsigned traits;
	int64_t largest; // the largest amount that Slurm can store
	const char *description;
};

extern const struct sfit_field_info sfit_fields[SFIT_FIELD_COUNT];

// The name of each field, or NULL if a policy cannot name the field; then the names of families.
enum { SFIT_NAME_MEMORY = SFIT_FIELD_COUNT, SFIT_NAME_TASKS, SFIT_NAME_COUNT };
extern const char *const sfit_field_names[SFIT_NAME_COUNT];
_Static_assert(SFIT_FIELD_COUNT < 64, "a set of fields has 64 bits, one of them for no field");

// Whether a key is this name, given that case is ignored and '_' equals '-'.
bool sfit_name_is(const char *key, const char *name);

// SFIT_NO_FIELD if a policy can name no such field.
enum sfit_field sfit_field_find(const char *name);

// The fields that have all these traits.
uint64_t sfit_fields_with(unsigned traits);

// The other options that ask for the same thing, such as --mem-per-cpu for --mem.
uint64_t sfit_rival_spellings(enum sfit_field field);

// Reads an amount or a flag, as the parsers of units.h do, and checks its range.
const char *sfit_field_parse(enum sfit_field field, const char *text, int64_t *amount);

// An amount as sbatch takes it, or "true" or "false".
struct sfit_label sfit_field_format(enum sfit_field field, int64_t amount);
