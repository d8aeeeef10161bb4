// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/policy/job/field.h"

#include "common/util/text.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>

// Slurm keeps the top values of each width for "unset" and "unlimited".
#define MAX_16 (UINT16_MAX - 2)
#define MAX_32 (INT64_C(0xffffffff) - 2)
#define MAX_NICE (INT32_MAX - 2)
#define MAX_HOURS (INT64_C(1) << 40)
#define MAX_MIB (INT64_C(1) << 43)

#define TESTED SFIT_IN_POLICY
#define SET (SFIT_IN_POLICY | SFIT_SETTABLE)
#define FACT (SFIT_IN_POLICY | SFIT_NOT_OPTION)
#define KEPT SFIT_CLIENT_KEEPS
#define LIST SFIT_IS_LIST

#define OPTION(name, type, ...)                                                                    \
	{                                                                                          \
		name, "--" name, SFIT_TYPE_##type, __VA_ARGS__                                     \
	}
#define OTHER(name, option, type, ...)                                                             \
	{                                                                                          \
		name, option, SFIT_TYPE_##type, __VA_ARGS__                                        \
	}

// clang-format off
const struct sfit_field_info sfit_fields[SFIT_FIELD_COUNT] = {
[SFIT_TIME] = OPTION("time", TIME, SET, MAX_32, "Time limit"),
[SFIT_NODES] = OPTION("nodes", COUNT, SET, MAX_32, "Nodes"),
[SFIT_NTASKS] = OPTION("ntasks", COUNT, SET | KEPT, MAX_32, "Tasks of the job"),
[SFIT_NTASKS_PER_NODE] = OPTION("ntasks-per-node", COUNT, SET | KEPT, MAX_16, "Tasks on a node"),
[SFIT_CPUS] = OTHER("cpus", "NumCPUs", COUNT, TESTED, MAX_32, "CPUs of the job"),
[SFIT_CPUS_PER_NODE] = OTHER("cpus-per-node", "--mincpus", COUNT, SET | KEPT, MAX_16,
	"CPUs on a node"),
[SFIT_CPUS_PER_TASK] = OPTION("cpus-per-task", COUNT, SET | KEPT, MAX_16, "CPUs for each task"),
[SFIT_CPUS_PER_GPU] = OPTION("cpus-per-gpu", COUNT, SET | KEPT, MAX_16, "CPUs for each GPU"),
[SFIT_THREADS_PER_CORE] = OPTION("threads-per-core", COUNT, SET | KEPT, MAX_16,
	"Hardware threads used in a core"),
[SFIT_MEM] = OPTION("mem", SIZE, SET, MAX_MIB, "Memory on a node"),
[SFIT_MEM_PER_CPU] = OPTION("mem-per-cpu", SIZE, SET, MAX_MIB, "Memory for each CPU"),
[SFIT_MEM_PER_GPU] = OPTION("mem-per-gpu", SIZE, SET, MAX_MIB, "Memory for each GPU"),
[SFIT_GPUS] = OPTION("gpus", COUNT, SET | KEPT, MAX_32, "GPUs of the job"),
[SFIT_GPUS_PER_NODE] = OPTION("gpus-per-node", COUNT, SET | KEPT, MAX_32, "GPUs on a node"),
[SFIT_TMP] = OPTION("tmp", SIZE, SET, MAX_32, "Temporary disk space on a node"),
[SFIT_NICE] = OPTION("nice", COUNT, SET, MAX_NICE, "Lowering of priority"),
[SFIT_ARRAY_SIZE] = OTHER("array-size", "--array", COUNT, TESTED, MAX_32, "Tasks of a job array"),
[SFIT_ARRAY_THROTTLE] = OTHER("array-throttle", "ArrayTaskThrottle", COUNT, SET, MAX_32,
	"Tasks of a job array that may run at once"),
[SFIT_CPU_HOURS] = OTHER("cpu-hours", "CPU-hours", COUNT, FACT, MAX_HOURS,
	"CPUs of the job times its time limit"),
[SFIT_GPU_HOURS] = OTHER("gpu-hours", "GPU-hours", COUNT, FACT, MAX_HOURS,
	"GPUs of the job times its time limit"),

[SFIT_MAX_NODES] = OTHER("max-nodes", "--nodes", COUNT, 0, MAX_32, "Top of the node range"),
[SFIT_TIME_MIN] = OPTION("time-min", TIME, TESTED, MAX_32, "Shortest time limit that will do"),
[SFIT_GPUS_PER_TASK] = OPTION("gpus-per-task", COUNT, KEPT, MAX_32, "GPUs for each task"),
[SFIT_GPUS_PER_SOCKET] = OPTION("gpus-per-socket", COUNT, KEPT, MAX_32, "GPUs on a socket"),
[SFIT_SOCKETS_PER_NODE] = OPTION("sockets-per-node", COUNT, 0, MAX_16, "Sockets on a node"),
[SFIT_NTASKS_PER_GPU] = OPTION("ntasks-per-gpu", COUNT, KEPT, MAX_16, "Tasks for each GPU"),
[SFIT_NTASKS_PER_SOCKET] = OPTION("ntasks-per-socket", COUNT, KEPT, MAX_16, "Tasks on a socket"),
[SFIT_NTASKS_PER_CORE] = OPTION("ntasks-per-core", COUNT, KEPT, MAX_16, "Tasks on a core"),
[SFIT_OVERCOMMIT] = OPTION("overcommit", FLAG, 0, 1, "The tasks on a node share CPUs"),
[SFIT_USE_MIN_NODES] = OPTION("use-min-nodes", FLAG, 0, 1, "Aim for the fewest nodes in the range"),
[SFIT_MULTITHREAD] = OTHER("multithread", "--hint=multithread", FLAG, 0, 1,
	"Tasks may share a core"),
[SFIT_OWN_DISTRIBUTION] = OTHER("own-distribution", "--distribution", FLAG, SFIT_NOT_OPTION, 1,
	"Plane or arbitrary, so Slurm does not pack tasks into cores"),
[SFIT_UNCOUNTED_NODES] = OTHER("uncounted-nodes", "--nodelist", FLAG, SFIT_NOT_OPTION, 1,
	"There is no telling how many nodes the node list names"),

[SFIT_EXCLUSIVE] = OPTION("exclusive", FLAG, SET, 1, "Whole nodes"),
[SFIT_REQUEUE] = OPTION("requeue", FLAG, SET, 1, "May be requeued"),
[SFIT_HOLD] = OPTION("hold", FLAG, SET, 1, "Submitted in a held state"),
[SFIT_INTERACTIVE] = OTHER("interactive", "srun or salloc", FLAG, FACT, 1, "From srun or salloc"),
[SFIT_ALL_MEMORY] = OTHER("all-memory", "--mem=0", FLAG, FACT, 1, "Asks for --mem=0"),

[SFIT_PARTITION] = OPTION("partition", WORD, TESTED | LIST, 0, "Partition"),
[SFIT_QOS] = OPTION("qos", WORD, SET | LIST | SFIT_IGNORES_CASE, 0, "Quality of service"),
[SFIT_ACCOUNT] = OPTION("account", WORD, SET | SFIT_IGNORES_CASE, 0, "Account"),
[SFIT_RESERVATION] = OPTION("reservation", WORD, SET | LIST, 0, "Reservation"),
[SFIT_WCKEY] = OPTION("wckey", WORD, SET, 0, "Workload characterization key"),
[SFIT_JOB_NAME] = OPTION("job-name", WORD, SET, 0, "Job name"),
[SFIT_COMMENT] = OPTION("comment", WORD, SET, 0, "The user's comment"),
[SFIT_CONSTRAINT] = OPTION("constraint", WORD, SET | LIST | SFIT_APPENDABLE, 0,
	"Node features that the job needs"),
[SFIT_PREFER] = OPTION("prefer", WORD, SET | LIST | SFIT_APPENDABLE, 0,
	"Node features that the job would like"),
[SFIT_LICENSES] = OPTION("licenses", WORD, SET | LIST | SFIT_APPENDABLE, 0, "Licenses"),
[SFIT_GRES] = OPTION("gres", WORD, SET | LIST, 0, "Generic resources on a node"),
[SFIT_GPU_TYPE] = OTHER("gpu-type", "GPU type", WORD, SET | LIST | KEPT, 0,
	"Type in any request for GPUs"),
[SFIT_NODELIST] = OPTION("nodelist", WORD, SET | LIST, 0, "Nodes asked for by name"),
[SFIT_EXCLUDE] = OPTION("exclude", WORD, SET | LIST, 0, "Nodes to avoid"),
[SFIT_CHDIR] = OPTION("chdir", WORD, SET, 0, "Working directory"),
[SFIT_MAIL_USER] = OPTION("mail-user", WORD, SET | LIST, 0, "Mail address"),
[SFIT_SPANK] = OTHER("spank", "SPANK option", WORD, TESTED | LIST, 0,
	"Options of SPANK plugins, as PLUGIN_OPTION=VALUE"),
[SFIT_SUBMIT_HOST] = OTHER("submit-host", "submit host", WORD, FACT, 0,
	"The host that the request came from"),
[SFIT_USER] = OTHER("user", "user", WORD, FACT, 0, "The job's owner"),
[SFIT_GROUP] = OTHER("group", "group", WORD, FACT, 0, "Any group of the job's owner"),
[SFIT_ACCOUNT_TREE] = OTHER("account-tree", "account", WORD, FACT | SFIT_IGNORES_CASE, 0,
	"The job's account, or any above it"),
};
// clang-format on

bool sfit_name_is(const char *key, const char *name)
{
	for (; *key && *name; key++, name++)
		if ((*key == '_' ? '-' : tolower((unsigned char)*key)) != *name)
			return false;
	return !*key && !*name;
}

enum sfit_field sfit_field_find(const char *name)
{
	for (enum sfit_field field = 0; field < SFIT_FIELD_COUNT; field++)
		if ((sfit_fields[field].traits & SFIT_IN_POLICY) &&
		    sfit_name_is(name, sfit_fields[field].name))
			return field;
	return SFIT_NO_FIELD;
}

uint64_t sfit_fields_with(unsigned traits)
{
	uint64_t set = 0;

	for (enum sfit_field field = 0; field < SFIT_FIELD_COUNT; field++)
		if ((sfit_fields[field].traits & traits) == traits)
			set |= SFIT_BIT(field);
	return set;
}

uint64_t sfit_rival_spellings(enum sfit_field field)
{
	static const uint64_t rivals[] = {
		SFIT_MEMORY_FAMILY,
		SFIT_GPU_FAMILY,
		SFIT_BIT(SFIT_CPUS_PER_TASK) | SFIT_BIT(SFIT_CPUS_PER_GPU),
	};

	for (size_t i = 0; i < SFIT_COUNT(rivals); i++)
		if (rivals[i] & SFIT_BIT(field))
			return rivals[i] & ~SFIT_BIT(field);
	return 0;
}

static const char *parse_flag(const char *text, int64_t *flag)
{
	static const char *const words[] = {"false", "true", "no", "yes", "off", "on", "0", "1"};

	for (size_t i = 0; i < SFIT_COUNT(words); i++) {
		if (sfit_name_is(text, words[i])) {
			*flag = (int64_t)(i % 2);
			return NULL;
		}
	}
	return "is neither true nor false";
}

const char *sfit_field_parse(enum sfit_field field, const char *text, int64_t *amount)
{
	const struct sfit_field_info *info = &sfit_fields[field];
	const char *fault;

	if (info->type == SFIT_TYPE_FLAG)
		return parse_flag(text, amount);
	if (info->type == SFIT_TYPE_TIME)
		fault = sfit_parse_time(text, amount);
	else if (info->type == SFIT_TYPE_SIZE)
		fault = sfit_parse_size(text, amount);
	else
		fault = sfit_parse_integer(text, amount);
	if (fault || *amount == SFIT_UNLIMITED)
		return fault;
	if (*amount < 0 && field != SFIT_NICE)
		return "is negative";
	if (*amount > info->largest || *amount < -info->largest)
		return "is too large";
	return NULL;
}

struct sfit_label sfit_field_format(enum sfit_field field, int64_t amount)
{
	struct sfit_label label;

	switch (sfit_fields[field].type) {
	case SFIT_TYPE_TIME:
		return sfit_format_time(amount);
	case SFIT_TYPE_SIZE:
		return amount ? sfit_format_size(amount) : (struct sfit_label){"0"};
	case SFIT_TYPE_FLAG:
		return amount ? (struct sfit_label){"true"} : (struct sfit_label){"false"};
	default:
		snprintf(label.text, sizeof(label.text), "%" PRId64, amount);
		return label;
	}
}
