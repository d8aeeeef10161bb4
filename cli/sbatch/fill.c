// SPDX-License-Identifier: GPL-2.0-or-later
// Puts sbatch's options into a job_desc_msg_t, and accepts the same values as sbatch.
#include "cli/sbatch/sbatch.h"

#include "common/policy/job/sizing.h"
#include "common/policy/request/tres.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define DIGITS "0123456789"

// Only the first bad value is reported.
struct reader {
	char **value; // of each option
	const bool *from_environment;
	job_desc_msg_t *desc;
	struct sfit_pool *pool;
	struct sfit_text *why;
	bool failed;
};

// Does nothing if `problem` is NULL.
static void refuse(struct reader *reader, enum sfit_option option, const char *problem)
{
	if (!problem || reader->failed)
		return;
	reader->failed = true;
	sfit_text_printf(reader->why, "--%s=", sfit_option_name(option));
	sfit_text_add_escaped(reader->why, reader->value[option]);
	sfit_text_printf(reader->why, " %s", problem);
}

// If two options exclude each other, drops the one from the environment, or else fails.
static void keep_one(struct reader *reader, enum sfit_option a, enum sfit_option b)
{

	if (!reader->value[a] || !reader->value[b])
		return;
	if (reader->from_environment[a] != reader->from_environment[b])
		reader->value[reader->from_environment[a] ? a : b] = NULL;
	else
		refuse(reader, a,
		       sfit_pool_printf(reader->pool, "cannot go with --%s", sfit_option_name(b)));
}

static int64_t number(struct reader *reader, enum sfit_option option, int64_t least, int64_t most,
		      int64_t unset)
{
	const char *text = reader->value[option];
	int64_t value = unset;
	const char *problem = text ? sfit_parse_integer(text, &value) : NULL;

	if (text && !problem && strchr(text, '.'))
		problem = "is not a whole number";
	if (text && !problem && (value < least || value > most))
		problem = "is out of range";
	refuse(reader, option, problem);
	return problem ? unset : value;
}

static uint16_t small_count(struct reader *reader, enum sfit_option option)
{
	return (uint16_t)number(reader, option, 1, NO_VAL16 - 1, NO_VAL16);
}

static uint32_t minutes(struct reader *reader, enum sfit_option option)
{
	const char *text = reader->value[option];
	int64_t value = 0;

	if (!text)
		return NO_VAL;

	// sbatch reads "2-" as two days.
	if (*text && text[strlen(text) - 1] == '-')
		text = sfit_pool_printf(reader->pool, "%s0", text);

	const char *problem = sfit_parse_time(text, &value);

	if (!problem && value != SFIT_UNLIMITED && text[strspn(text, DIGITS ":-")])
		problem = "is not a time that sbatch takes; write MINUTES, HH:MM:SS or DAYS-HH";
	else if (!problem && value != SFIT_UNLIMITED && value > INT32_MAX / 60)
		problem = "is out of range";
	refuse(reader, option, problem);
	return !value || value == SFIT_UNLIMITED ? INFINITE : (uint32_t)value;
}

static uint64_t mebibytes(struct reader *reader, enum sfit_option option, uint64_t unset)
{
	const char *text = reader->value[option];
	int64_t value = 0;

	if (!text)
		return unset;

	text += *text == '+';

	const char *unit = text + strspn(text, DIGITS);
	const char *problem = sfit_parse_size(text, &value);

	if (!problem && *unit &&
	    (!strchr("kmgtKMGT", *unit) || (unit[1] && strcasecmp(unit + 1, "b") != 0)))
		problem = "is not a size that sbatch takes; write a whole number and K, M, G or T";
	else if (!problem && (uint64_t)value >= unset)
		problem = "is out of range";
	refuse(reader, option, problem);
	return (uint64_t)value;
}

// Reads a number with an optional k or m, and moves *at past it. -1 if there is none.
static int64_t node_count(const char **at)
{
	char *end;
	int64_t count = strtoll(*at, &end, 10);

	if (end == *at || count < 0)
		return -1;
	for (const char *unit = "km"; *unit; unit++)
		if (tolower((unsigned char)*end) == *unit && end++)
			count = sfit_times(count, *unit == 'k' ? 1 << 10 : 1 << 20);
	*at = end + strspn(end, " \t");
	return count;
}

// N, MIN-MAX or -MAX. A MAX of 0 is none.
static bool read_node_range(const char *at, int64_t *least, int64_t *most)
{
	*least = *most = *at == '-' ? 1 : node_count(&at);
	if (*at == '-' && at++)
		*most = node_count(&at);
	return !*at && *least >= 0 && (!*most || *most >= *least);
}

// 2,4,8 or 2-8:2. The policy sees the lowest and highest count.
static bool read_node_list(const char *at, int64_t *least, int64_t *most)
{
	*least = INT32_MAX;
	for (char separator = ','; separator; separator = *at++) {
		int64_t count = node_count(&at);

		if (count < 0 || !strchr(",:-", *at) || (separator == '-' && count < *least) ||
		    (separator == ':' && !count))
			return false;
		if (separator == ':') {
			*most -= (*most - *least) % count;
		} else {
			*least = sfit_smaller(*least, count);
			*most = sfit_larger(*most, count);
		}
	}
	return true;
}

static void fill_nodes(struct reader *reader)
{
	const char *text = reader->value[SFIT_OPT_NODES];
	int64_t least = 0, most = 0;

	if (!text)
		return;
	bool is_list = SFIT_HAS_JOB_SIZES && strpbrk(text, ",:");

	if (!(is_list ? read_node_list : read_node_range)(text, &least, &most) ||
	    sfit_larger(least, most) > INT32_MAX)
		refuse(reader, SFIT_OPT_NODES, "is not a number or range of nodes");
	reader->desc->min_nodes = (uint32_t)least;
	reader->desc->max_nodes = most ? (uint32_t)most : NO_VAL;
}

// -B SOCKETS[:CORES[:THREADS]] and --hint. Options such as --threads-per-core override both.
static void fill_layout(struct reader *reader)
{
	job_desc_msg_t *desc = reader->desc;
	uint16_t *parts[] = {&desc->sockets_per_node, &desc->cores_per_socket,
			     &desc->threads_per_core};
	const char *at = reader->value[SFIT_OPT_EXTRA_NODE_INFO];
	const char *hint = reader->value[SFIT_OPT_HINT];

	desc->sockets_per_node = small_count(reader, SFIT_OPT_SOCKETS_PER_NODE);
	desc->cores_per_socket = small_count(reader, SFIT_OPT_CORES_PER_SOCKET);
	desc->threads_per_core = small_count(reader, SFIT_OPT_THREADS_PER_CORE);
	desc->ntasks_per_core = small_count(reader, SFIT_OPT_NTASKS_PER_CORE);
	if (at || desc->threads_per_core != NO_VAL16 || reader->value[SFIT_OPT_NTASKS_PER_CORE])
		hint = NULL;
	for (size_t i = 0; at && i < SFIT_COUNT(parts); i++) {
		long count = strtol(at, NULL, 10);

		if (count > 0 && count < NO_VAL16 && *parts[i] == NO_VAL16)
			*parts[i] = (uint16_t)count;
		if ((at = strchr(at, ':')))
			at++;
	}
	if (hint && strcasecmp(hint, "multithread") != 0)
		desc->threads_per_core = 1;
	else if (hint)
		desc->ntasks_per_core = INFINITE16;
	if (hint && !strcasecmp(hint, "memory_bound"))
		desc->cores_per_socket = 1;
}

static void fill_counts(struct reader *reader)
{
	job_desc_msg_t *desc = reader->desc;
	const char *nice = reader->value[SFIT_OPT_NICE];

	desc->time_limit = minutes(reader, SFIT_OPT_TIME);
	desc->time_min = minutes(reader, SFIT_OPT_TIME_MIN);
	desc->num_tasks = (uint32_t)number(reader, SFIT_OPT_NTASKS, 1, INT32_MAX, NO_VAL);
	desc->ntasks_per_node = small_count(reader, SFIT_OPT_NTASKS_PER_NODE);
	desc->ntasks_per_socket = small_count(reader, SFIT_OPT_NTASKS_PER_SOCKET);
	desc->ntasks_per_tres = small_count(reader, SFIT_OPT_NTASKS_PER_GPU);
	desc->cpus_per_task = small_count(reader, SFIT_OPT_CPUS_PER_TASK);
	desc->pn_min_cpus = small_count(reader, SFIT_OPT_MINCPUS);
	desc->core_spec = (uint16_t)number(reader, SFIT_OPT_CORE_SPEC, 0, NO_VAL16 - 1, NO_VAL16);
	desc->pn_min_tmp_disk = (uint32_t)mebibytes(reader, SFIT_OPT_TMP, NO_VAL);
	desc->pn_min_memory = mebibytes(reader, SFIT_OPT_MEM, NO_VAL64);
	if (reader->value[SFIT_OPT_MEM_PER_CPU])
		desc->pn_min_memory =
			mebibytes(reader, SFIT_OPT_MEM_PER_CPU, NO_VAL64) | MEM_PER_CPU;
	if (!nice)
		return;
	// sbatch ignores whatever follows the number.
	long long niceness = *nice ? strtoll(nice, NULL, 10) : 100;

	if (niceness < 3 - INT32_MAX || niceness > INT32_MAX - 2)
		refuse(reader, SFIT_OPT_NICE, "is out of range");
	desc->nice = NICE_OFFSET + (uint32_t)niceness;
}

static void fill_flags(struct reader *reader)
{
	job_desc_msg_t *desc = reader->desc;
	const char *exclusive = reader->value[SFIT_OPT_EXCLUSIVE];
	const char *distribution = reader->value[SFIT_OPT_DISTRIBUTION];

	if (distribution && !strncasecmp(distribution, "arbitrary", strcspn(distribution, ":,")))
		desc->task_dist = SLURM_DIST_ARBITRARY;
	else if (distribution && !strncasecmp(distribution, "plane", strlen("plane")))
		desc->task_dist = SLURM_DIST_PLANE;
	if (distribution && desc->task_dist == SLURM_DIST_PLANE && strchr(distribution, '='))
		desc->plane_size = (uint16_t)strtoul(strchr(distribution, '=') + 1, NULL, 10);
	if (reader->value[SFIT_OPT_HOLD])
		desc->priority = 0;
	if (reader->value[SFIT_OPT_OVERSUBSCRIBE])
		desc->shared = JOB_SHARED_OK;
	if (exclusive && (!*exclusive || !strcasecmp(exclusive, "exclusive")))
		desc->shared = JOB_SHARED_NONE;
	else if (exclusive && !strcasecmp(exclusive, "topo"))
		desc->shared = SFIT_SHARED_TOPO;
	else if (exclusive && !strcasecmp(exclusive, "user"))
		desc->shared = JOB_SHARED_USER;
	else if (exclusive && !strcasecmp(exclusive, "mcs"))
		desc->shared = JOB_SHARED_MCS;
	else if (exclusive)
		refuse(reader, SFIT_OPT_EXCLUSIVE, "is not one of user, mcs and topo");
	if (reader->value[SFIT_OPT_REQUEUE] || reader->value[SFIT_OPT_NO_REQUEUE])
		desc->requeue = reader->value[SFIT_OPT_REQUEUE] != NULL;
	if (reader->value[SFIT_OPT_OVERCOMMIT])
		desc->overcommit = 1;
	if (reader->value[SFIT_OPT_USE_MIN_NODES])
		desc->bitflags |= USE_MIN_NODES;
}

static void fill_words(struct reader *reader)
{
	static char no_file[] = "/dev/null";
	job_desc_msg_t *desc = reader->desc;

	if (reader->value[SFIT_OPT_OUTPUT] && !strcasecmp(reader->value[SFIT_OPT_OUTPUT], "none"))
		reader->value[SFIT_OPT_OUTPUT] = no_file;
	if (reader->value[SFIT_OPT_ERROR] && !strcasecmp(reader->value[SFIT_OPT_ERROR], "none"))
		reader->value[SFIT_OPT_ERROR] = no_file;
	// Each of these fields has the name of its option.
	for (size_t i = 0; i < SFIT_WORD_MEMBER_COUNT; i++)
		for (enum sfit_option option = 0; option < SFIT_OPT_COUNT; option++)
			if (reader->value[option] &&
			    !strcmp(sfit_option_name(option),
				    sfit_fields[sfit_word_members[i].field].name))
				*sfit_desc_string(desc, sfit_word_members[i].offset) =
					reader->value[option];
	desc->array_inx = reader->value[SFIT_OPT_ARRAY];
	if (reader->value[SFIT_OPT_NODEFILE])
		refuse(reader, SFIT_OPT_NODEFILE, "cannot be read here; use --nodelist");
}

// Appends each item of an option to a TRES string, after a prefix.
static void add_tres(struct reader *reader, char **tres, const char *prefix,
		     enum sfit_option option)
{
	const char *at = reader->value[option];
	struct sfit_text text = {0};

	if (!at || !*at || !strcasecmp(at, "none"))
		return;
	sfit_text_add(&text, *tres ? *tres : "");
	for (size_t length; *(at += strspn(at, ",")); at += length) {
		bool has_prefix = strstr(at, SFIT_GRES_PREFIX) == at;

		length = strcspn(at, ",");
		sfit_text_printf(&text, "%s%s", text.length ? "," : "", has_prefix ? "" : prefix);
		sfit_text_add_bytes(&text, at, length);
	}
	*tres = (char *)sfit_pool_take(reader->pool, &text);
	if (!sfit_tres_valid(*tres))
		refuse(reader, option, "is malformed");
}

static char *per_gpu(struct reader *reader, enum sfit_option option, uint64_t amount)
{
	if (!reader->value[option])
		return NULL;
	return (char *)sfit_pool_printf(reader->pool, "gres/gpu:%llu", (unsigned long long)amount);
}

static void fill_tres(struct reader *reader)
{
	job_desc_msg_t *desc = reader->desc;

	add_tres(reader, &desc->tres_per_job, "gres/gpu:", SFIT_OPT_GPUS);
	add_tres(reader, &desc->tres_per_node, "gres/gpu:", SFIT_OPT_GPUS_PER_NODE);
	add_tres(reader, &desc->tres_per_node, "gres/", SFIT_OPT_GRES);
	add_tres(reader, &desc->tres_per_socket, "gres/gpu:", SFIT_OPT_GPUS_PER_SOCKET);
	add_tres(reader, &desc->tres_per_task, "", SFIT_OPT_TRES_PER_TASK);
	add_tres(reader, &desc->tres_per_task, "gres/gpu:", SFIT_OPT_GPUS_PER_TASK);
	desc->cpus_per_tres =
		per_gpu(reader, SFIT_OPT_CPUS_PER_GPU, small_count(reader, SFIT_OPT_CPUS_PER_GPU));
	desc->mem_per_tres = per_gpu(reader, SFIT_OPT_MEM_PER_GPU,
				     mebibytes(reader, SFIT_OPT_MEM_PER_GPU, NO_VAL64));

	uint64_t cpus = sfit_tres_largest(desc->tres_per_task, SFIT_TRES_CPU);

	if (cpus >= NO_VAL16)
		refuse(reader, SFIT_OPT_TRES_PER_TASK, "is out of range");
	else if (cpus)
		desc->cpus_per_task = (uint16_t)cpus;
}

// Adds the options of sfit's SPANK plugin as sbatch sends them, and checks their values.
static void fill_own_options(struct reader *reader)
{
	const char *retry = reader->value[SFIT_OPT_SFIT_RETRY];
	const char *sizing = reader->value[SFIT_OPT_SFIT_SIZING];
	const char *kind = reader->value[SFIT_OPT_SFIT_KIND];
	const char *const values[][2] = {{"kind", kind}, {"retry", retry}, {"sizing", sizing}};
	job_desc_msg_t *desc = reader->desc;

	if (retry && (sfit_retries_named(retry) < 0 || retry[1]))
		refuse(reader, SFIT_OPT_SFIT_RETRY, "is not " SFIT_RETRY_CHOICES);
	if (kind && !sfit_is_label(kind, strlen(kind)))
		refuse(reader, SFIT_OPT_SFIT_KIND, "is not " SFIT_LABEL_CHOICES);
	if (sizing && !sfit_names_sizing(sizing))
		refuse(reader, SFIT_OPT_SFIT_SIZING, "is not " SFIT_SIZING_CHOICES);
	desc->spank_job_env = sfit_pool_array(reader->pool, SFIT_COUNT(values), sizeof(char *));
	for (size_t i = 0; desc->spank_job_env && i < SFIT_COUNT(values); i++)
		if (values[i][1])
			desc->spank_job_env[desc->spank_job_env_size++] = (char *)sfit_pool_printf(
				reader->pool, "_SLURM_SPANK_OPTION_sfit_sfit_%s=%s", values[i][0],
				values[i][1]);
}

bool sfit_sbatch_fill(struct sfit_options *options, job_desc_msg_t *desc, struct sfit_pool *pool,
		      struct sfit_text *why)
{
	struct reader reader = {options->value, options->from_environment, desc, pool, why, false};

	*desc = sfit_empty_desc;
	keep_one(&reader, SFIT_OPT_MEM, SFIT_OPT_MEM_PER_CPU);
	keep_one(&reader, SFIT_OPT_MEM, SFIT_OPT_MEM_PER_GPU);
	keep_one(&reader, SFIT_OPT_MEM_PER_CPU, SFIT_OPT_MEM_PER_GPU);
	keep_one(&reader, SFIT_OPT_CPUS_PER_TASK, SFIT_OPT_CPUS_PER_GPU);
	keep_one(&reader, SFIT_OPT_EXCLUSIVE, SFIT_OPT_OVERSUBSCRIBE);
	keep_one(&reader, SFIT_OPT_NTASKS_PER_GPU, SFIT_OPT_NTASKS_PER_NODE);
	keep_one(&reader, SFIT_OPT_NTASKS_PER_GPU, SFIT_OPT_GPUS_PER_TASK);
	keep_one(&reader, SFIT_OPT_NTASKS_PER_GPU, SFIT_OPT_GPUS_PER_SOCKET);
	fill_nodes(&reader);
	fill_layout(&reader);
	fill_counts(&reader);
	fill_flags(&reader);
	fill_words(&reader);
	desc->mail_type = options->mail_type;
	if (desc->mail_type == INFINITE16)
		refuse(&reader, SFIT_OPT_MAIL_TYPE, "names no event, such as END or FAIL");
	fill_tres(&reader);
	fill_own_options(&reader);
	return !reader.failed;
}
