// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/policy/request/desc.h"

#include "common/policy/job/pattern.h"
#include "common/policy/job/quantity.h"
#include "common/policy/request/count.h"
#include "common/policy/request/mail.h"
#include "common/policy/request/tres.h"

#include <inttypes.h>
#include <string.h>

#define MEMBER(name) offsetof(job_desc_msg_t, name)

const job_desc_msg_t sfit_empty_desc = {
	.time_limit = NO_VAL,
	.time_min = NO_VAL,
	.min_nodes = NO_VAL,
	.max_nodes = NO_VAL,
	.min_cpus = NO_VAL,
	.max_cpus = NO_VAL,
	.num_tasks = NO_VAL,
	.pn_min_cpus = NO_VAL16,
	.cpus_per_task = NO_VAL16,
	.ntasks_per_node = NO_VAL16,
	.ntasks_per_socket = NO_VAL16,
	.ntasks_per_core = NO_VAL16,
	.ntasks_per_tres = NO_VAL16,
	.sockets_per_node = NO_VAL16,
	.cores_per_socket = NO_VAL16,
	.threads_per_core = NO_VAL16,
	.core_spec = NO_VAL16,
	.shared = NO_VAL16,
	.requeue = NO_VAL16,
	.mail_type = NO_VAL16,
	.overcommit = NO_VAL8,
	.nice = NO_VAL,
	.priority = NO_VAL,
	.task_dist = SLURM_DIST_UNKNOWN,
	.pn_min_tmp_disk = NO_VAL,
	.pn_min_memory = NO_VAL64,
};

const struct sfit_gpu_spelling sfit_gpu_spellings[] = {
	{SFIT_GPUS, MEMBER(tres_per_job), "SLURM_GPUS"},
	{SFIT_GPUS_PER_NODE, MEMBER(tres_per_node), "SLURM_GPUS_PER_NODE"},
	{SFIT_GPUS_PER_SOCKET, MEMBER(tres_per_socket), "SLURM_GPUS_PER_SOCKET"},
	{SFIT_GPUS_PER_TASK, MEMBER(tres_per_task), "SLURM_GPUS_PER_TASK"},
};

const struct sfit_word_member sfit_word_members[] = {
	{SFIT_PARTITION, MEMBER(partition)}, {SFIT_QOS, MEMBER(qos)},
	{SFIT_ACCOUNT, MEMBER(account)},     {SFIT_RESERVATION, MEMBER(reservation)},
	{SFIT_WCKEY, MEMBER(wckey)},	     {SFIT_JOB_NAME, MEMBER(name)},
	{SFIT_COMMENT, MEMBER(comment)},     {SFIT_CONSTRAINT, MEMBER(features)},
	{SFIT_PREFER, MEMBER(prefer)},	     {SFIT_LICENSES, MEMBER(licenses)},
	{SFIT_NODELIST, MEMBER(req_nodes)},  {SFIT_EXCLUDE, MEMBER(exc_nodes)},
	{SFIT_CHDIR, MEMBER(work_dir)},	     {SFIT_MAIL_USER, MEMBER(mail_user)},
	{SFIT_OUTPUT, MEMBER(std_out)},	     {SFIT_ERROR, MEMBER(std_err)},
};

static bool malformed(struct sfit_text *why, const char *value, const char *problem)
{
	sfit_text_add(why, "\"");
	sfit_text_add_excerpt(why, value, 80);
	return sfit_fail(why, "\" %s", problem);
}

// Slurm treats a count of 0 as not given.
static void read_count(struct sfit_job *job, enum sfit_field field, uint64_t value, uint64_t unset)
{
	if (value && value != unset)
		sfit_job_set(job, field, value > INT64_MAX ? INT64_MAX : (int64_t)value);
}

// For the counts where INFINITE16 is "any".
static void read_bound(struct sfit_job *job, enum sfit_field field, uint16_t value)
{
	if (value != INFINITE16)
		read_count(job, field, value, NO_VAL16);
}

static void read_time(struct sfit_job *job, enum sfit_field field, uint32_t minutes)
{
	if (minutes != NO_VAL)
		sfit_job_set(job, field, minutes == INFINITE ? SFIT_UNLIMITED : minutes);
}

static void read_amounts(const job_desc_msg_t *desc, struct sfit_job *job)
{
	read_time(job, SFIT_TIME, desc->time_limit);
	if (desc->time_min)
		read_time(job, SFIT_TIME_MIN, desc->time_min);
	if (desc->min_nodes != NO_VAL)
		sfit_job_set(job, SFIT_NODES, desc->min_nodes);
	read_count(job, SFIT_MAX_NODES, desc->max_nodes, NO_VAL);
	read_count(job, SFIT_NTASKS, desc->num_tasks, NO_VAL);
	read_count(job, SFIT_NTASKS_PER_NODE, desc->ntasks_per_node, NO_VAL16);
	read_count(job, SFIT_CPUS_PER_TASK, desc->cpus_per_task, NO_VAL16);
	read_count(job, SFIT_TMP, desc->pn_min_tmp_disk, NO_VAL);
	read_bound(job, SFIT_NTASKS_PER_SOCKET, desc->ntasks_per_socket);
	read_bound(job, SFIT_NTASKS_PER_CORE, desc->ntasks_per_core);
	read_bound(job, SFIT_NTASKS_PER_GPU, desc->ntasks_per_tres);
	read_bound(job, SFIT_SOCKETS_PER_NODE, desc->sockets_per_node);
	read_bound(job, SFIT_THREADS_PER_CORE, desc->threads_per_core);
	if (desc->nice != NO_VAL)
		sfit_job_set(job, SFIT_NICE, (int64_t)desc->nice - NICE_OFFSET);
	// NO_VAL64 has the MEM_PER_CPU bit too.
	if (desc->pn_min_memory != NO_VAL64)
		sfit_job_set(job, desc->pn_min_memory & MEM_PER_CPU ? SFIT_MEM_PER_CPU : SFIT_MEM,
			     (int64_t)(desc->pn_min_memory & ~MEM_PER_CPU));
}

static void read_flags(const job_desc_msg_t *desc, struct sfit_job *job)
{
	// --core-spec and --thread-spec imply --exclusive.
	bool whole_nodes = desc->shared == JOB_SHARED_NONE || desc->shared == SFIT_SHARED_TOPO ||
			   desc->core_spec != NO_VAL16;

	if (whole_nodes || desc->shared != NO_VAL16) {
		sfit_job_set(job, SFIT_EXCLUSIVE, whole_nodes);
		sfit_job_set(job, SFIT_OVERSUBSCRIBE,
			     !whole_nodes && desc->shared == JOB_SHARED_OK);
	}
	if (desc->requeue != NO_VAL16)
		sfit_job_set(job, SFIT_REQUEUE, desc->requeue != 0);
	if (desc->overcommit && desc->overcommit != NO_VAL8)
		sfit_job_set(job, SFIT_OVERCOMMIT, 1);
	if (desc->bitflags & USE_MIN_NODES)
		sfit_job_set(job, SFIT_USE_MIN_NODES, 1);
	if (desc->ntasks_per_core == INFINITE16)
		sfit_job_set(job, SFIT_MULTITHREAD, 1);
	if (desc->priority == 0)
		sfit_job_set(job, SFIT_HOLD, 1);
	if (!desc->script && !desc->script_buf)
		sfit_job_set(job, SFIT_INTERACTIVE, 1);
}

static bool is_too_long_to_count(const char *list)
{
	return strnlen(list, SFIT_COUNTED_BYTES_MAX) == SFIT_COUNTED_BYTES_MAX;
}

static void read_distribution(const job_desc_msg_t *desc, struct sfit_job *job)
{
	const uint32_t kind = desc->task_dist & SLURM_DIST_STATE_BASE;
	const char *list = desc->req_nodes;
	struct sfit_own_distribution *own = &job->distribution;

	*own = (struct sfit_own_distribution){0};
	if (kind != SLURM_DIST_PLANE && kind != SLURM_DIST_ARBITRARY)
		return;
	sfit_job_set(job, SFIT_OWN_DISTRIBUTION, 1);
	if (kind == SLURM_DIST_PLANE) {
		own->plane_size = desc->plane_size;
		return;
	}
	own->allocates_as_listed = SFIT_ALLOCATES_AS_LISTED;
	if (list && !is_too_long_to_count(list) && !strchr(list, '{') &&
	    sfit_count_hosts(list, &own->listed) && own->allocates_as_listed)
		own->most_on_a_host = sfit_most_mentions(list);
}

static bool read_array(const char *indexes, struct sfit_job *job, struct sfit_text *why)
{
	uint32_t count = INT32_MAX;

	if (!indexes || !*indexes)
		return true;
	if (!is_too_long_to_count(indexes) && !sfit_count_array_tasks(indexes, &count))
		return malformed(why, indexes, "is not a list of array indexes");
	sfit_job_set(job, SFIT_ARRAY_SIZE, count);
	read_count(job, SFIT_ARRAY_THROTTLE, (uint64_t)sfit_array_throttle(indexes), 0);
	return true;
}

static bool has_counts(const char *features)
{
	return features && (is_too_long_to_count(features) || strchr(features, '*'));
}

static bool read_node_list(const job_desc_msg_t *desc, struct sfit_job *job, struct sfit_text *why)
{
	bool is_arbitrary = (desc->task_dist & SLURM_DIST_STATE_BASE) == SLURM_DIST_ARBITRARY;
	uint32_t count = 0;

	// A feature with a count, such as big*4, makes Slurm raise the job's node count.
	if (has_counts(desc->features) || has_counts(desc->prefer))
		sfit_job_set(job, SFIT_UNCOUNTED_NODES, 1);
	if (!desc->req_nodes)
		return true;
	// Only Slurm knows the nodes of a function such as feature{big}.
	if (is_too_long_to_count(desc->req_nodes) || strchr(desc->req_nodes, '{')) {
		sfit_job_set(job, SFIT_UNCOUNTED_NODES, 1);
		return true;
	}
	if (!sfit_count_distinct_hosts(desc->req_nodes, &count))
		return malformed(why, desc->req_nodes, "is not a list of nodes");
	if (SFIT_NODELIST_MAY_BE_POOL && !is_arbitrary &&
	    count > sfit_job_amount(job, SFIT_MAX_NODES, count))
		return true;
	if (count > sfit_asked(job, SFIT_NODES))
		sfit_job_set(job, SFIT_NODES, count);
	return true;
}

// Clients pass each option as [SPANK_]_SLURM_SPANK_OPTION_plugin_option=value.
static bool read_spank_options(const job_desc_msg_t *desc, struct sfit_job *job,
			       struct sfit_pool *pool, struct sfit_text *why)
{
	static const char prefix[] = "_SLURM_SPANK_OPTION_";
	enum { VARIABLES_MAX = 1000, KEPT_BYTES = 500 };
	struct sfit_text list = {0};

	if (desc->spank_job_env_size > VARIABLES_MAX)
		return sfit_fail(why, "the job has more than %d SPANK variables", VARIABLES_MAX);
	for (uint32_t i = 0; desc->spank_job_env && i < desc->spank_job_env_size; i++) {
		const char *item = desc->spank_job_env[i] ? desc->spank_job_env[i] : "";
		size_t start = list.length + (list.length > 0);

		if (strncmp(item, "SPANK_", strlen("SPANK_")) == 0)
			item += strlen("SPANK_");
		if (strncmp(item, prefix, strlen(prefix)) != 0)
			continue;
		item += strlen(prefix);
		size_t length = strnlen(item, KEPT_BYTES);
		const char *value = memchr(item, '=', length);

		// An option without a value arrives as "=(null)".
		if (value && strncmp(value, "=(null)", sizeof("=(null)")) == 0)
			length = (size_t)(value + 1 - item);
		sfit_text_add(&list, list.length ? "," : "");
		sfit_text_add_bytes(&list, item, length);
		for (size_t at = start; at < list.length; at++)
			if (list.data[at] == ',')
				list.data[at] = ';';
	}
	sfit_job_set_word(job, SFIT_SPANK, sfit_pool_take(pool, &list));
	return true;
}

struct lists {
	struct sfit_text gpu_types, gres, licenses;
};

static void add_item(struct sfit_text *list, const char *start, size_t length)
{
	if (sfit_list_has(sfit_text_str(list), start, length))
		return;
	if (list->length)
		sfit_text_add(list, ",");
	sfit_text_add_bytes(list, start, length);
}

// Slurm takes licenses only from --tres-per-task, and multiplies them by the tasks.
static void add_license(struct sfit_text *list, const struct sfit_tres_item *item, int64_t tasks)
{
	int64_t each = item->count > INT32_MAX ? INT32_MAX : (int64_t)item->count;

	sfit_text_printf(list, "%s%.*s:%" PRId64, list->length ? "," : "", (int)item->name.length,
			 item->name.start, sfit_smaller(sfit_times(each, tasks), INT32_MAX));
}

static void gather_items(const char *tres, int64_t tasks, struct lists *lists)
{
	struct sfit_tres_item item;

	while (sfit_tres_next_effective(&tres, &item)) {
		size_t unprefixed = (size_t)(item.text.start + item.text.length - item.name.start);

		if (item.kind == SFIT_TRES_GPU && item.type.length)
			add_item(&lists->gpu_types, item.type.start, item.type.length);
		else if (item.kind == SFIT_TRES_GRES)
			add_item(&lists->gres, item.name.start, unprefixed);
		else if (item.kind == SFIT_TRES_LICENSE)
			add_license(&lists->licenses, &item, tasks);
	}
}

static void read_lists(const job_desc_msg_t *desc, struct sfit_job *job, struct sfit_pool *pool)
{
	int64_t tasks = sfit_job_amount(job, SFIT_NTASKS,
					sfit_times(sfit_larger(sfit_asked(job, SFIT_NODES), 1),
						   sfit_job_amount(job, SFIT_NTASKS_PER_NODE, 1)));
	struct lists lists = {0};

	for (size_t i = 0; i < SFIT_GPU_SPELLING_COUNT; i++)
		gather_items(*sfit_desc_string(desc, sfit_gpu_spellings[i].offset), tasks, &lists);
	sfit_job_set_word(job, SFIT_GPU_TYPE, sfit_pool_take(pool, &lists.gpu_types));
	sfit_job_set_word(job, SFIT_GRES, sfit_pool_take(pool, &lists.gres));
	if (lists.licenses.length || lists.licenses.failed) {
		// Slurm refuses a list that this would cut short.
		if (sfit_job_has(job, SFIT_LICENSES))
			sfit_text_printf(&lists.licenses, ",%.*s", 2 * SFIT_TRES_MAX_LENGTH,
					 desc->licenses);
		sfit_job_set_word(job, SFIT_LICENSES, sfit_pool_take(pool, &lists.licenses));
	}
}

static bool check_tres(const char *tres, struct sfit_text *why)
{
	return sfit_tres_valid(tres) ||
	       malformed(why, tres, "is not a request for resources such as gres/gpu:TYPE:COUNT");
}

// Refuses CPUs or memory per any GRES other than GPUs, which would bypass every limit.
static bool read_per_gpu(struct sfit_job *job, enum sfit_field field, const char *tres,
			 struct sfit_text *why)
{
	if (!check_tres(tres, why))
		return false;
	if (sfit_tres_total(tres, SFIT_TRES_GRES))
		return malformed(why, tres, "asks for CPUs or memory per something other than GPU");
	read_count(job, field, sfit_tres_largest(tres, SFIT_TRES_GPU), 0);
	return true;
}

static bool read_tres(const job_desc_msg_t *desc, struct sfit_job *job, struct sfit_pool *pool,
		      struct sfit_text *why)
{
	for (size_t i = 0; i < SFIT_GPU_SPELLING_COUNT; i++) {
		const char *tres = *sfit_desc_string(desc, sfit_gpu_spellings[i].offset);

		if (!check_tres(tres, why))
			return false;
		read_count(job, sfit_gpu_spellings[i].field, sfit_tres_total(tres, SFIT_TRES_GPU),
			   0);
	}

	uint64_t cpus = sfit_tres_largest(desc->tres_per_task, SFIT_TRES_CPU);

	if (cpus > (uint64_t)sfit_asked(job, SFIT_CPUS_PER_TASK))
		read_count(job, SFIT_CPUS_PER_TASK, cpus, 0);
	read_lists(desc, job, pool);
	return read_per_gpu(job, SFIT_CPUS_PER_GPU, desc->cpus_per_tres, why) &&
	       read_per_gpu(job, SFIT_MEM_PER_GPU, desc->mem_per_tres, why);
}

static int64_t implied_cpus_per_node(const struct sfit_job *job)
{
	bool overcommit = sfit_job_has(job, SFIT_OVERCOMMIT);
	int64_t tasks = overcommit ? 1 : sfit_job_amount(job, SFIT_NTASKS_PER_NODE, 1);

	return sfit_times(tasks, sfit_job_amount(job, SFIT_CPUS_PER_TASK, 1));
}

int64_t sfit_job_implied_cpus(const struct sfit_job *job)
{
	int64_t nodes = sfit_job_amount(job, SFIT_NODES, 1);

	if (sfit_job_has(job, SFIT_OVERCOMMIT))
		return nodes;

	int64_t tasks = sfit_times(nodes, sfit_job_amount(job, SFIT_NTASKS_PER_NODE, 1));

	return sfit_times(sfit_job_amount(job, SFIT_NTASKS, tasks),
			  sfit_job_amount(job, SFIT_CPUS_PER_TASK, 1));
}

static int64_t implied_gpus(const struct sfit_job *job, int64_t nodes)
{
	int64_t tasks = sfit_job_amount(job, SFIT_NTASKS, 1);
	int64_t per_node = sfit_gpus_on_each_node(job);
	int64_t by_tasks =
		sfit_larger(sfit_times(tasks, sfit_asked(job, SFIT_GPUS_PER_TASK)),
			    tasks / sfit_job_amount(job, SFIT_NTASKS_PER_GPU, INT64_MAX));

	return sfit_larger(sfit_asked(job, SFIT_GPUS),
			   sfit_larger(sfit_times(nodes, per_node), by_tasks));
}

// pn_min_cpus and min_cpus are always filled in. Each counts as the user's request only if it is
// more than the other options explain.
static void read_cpus(const job_desc_msg_t *desc, struct sfit_job *job)
{
	if (desc->pn_min_cpus > implied_cpus_per_node(job))
		read_count(job, SFIT_CPUS_PER_NODE, desc->pn_min_cpus, NO_VAL16);
	if (desc->min_cpus == NO_VAL || desc->min_cpus <= sfit_job_implied_cpus(job))
		return;

	int64_t nodes = sfit_larger(sfit_job_amount(job, SFIT_NODES, 1), 1);
	int64_t by_nodes = sfit_times(nodes, sfit_job_amount(job, SFIT_CPUS_PER_NODE, 1));
	int64_t by_gpus = sfit_times(implied_gpus(job, nodes), sfit_asked(job, SFIT_CPUS_PER_GPU));

	if (desc->min_cpus > sfit_larger(by_nodes, by_gpus))
		read_count(job, SFIT_CPUS, desc->min_cpus, NO_VAL);
}

bool sfit_job_from_desc(const job_desc_msg_t *desc, struct sfit_job *job, struct sfit_pool *pool,
			struct sfit_text *why)
{
	job->has = 0;
	for (size_t i = 0; i < SFIT_WORD_MEMBER_COUNT; i++)
		sfit_job_set_word(job, sfit_word_members[i].field,
				  *sfit_desc_string(desc, sfit_word_members[i].offset));
	sfit_job_set_word(job, SFIT_SUBMIT_HOST, desc->alloc_node);
	sfit_job_set_word(job, SFIT_MAIL_TYPE, sfit_mail_type_word(desc->mail_type, pool));
	read_amounts(desc, job);
	read_flags(desc, job);
	read_distribution(desc, job);
	if (!read_array(desc->array_inx, job, why) || !read_node_list(desc, job, why) ||
	    !read_tres(desc, job, pool, why) || !read_spank_options(desc, job, pool, why))
		return false;
	read_cpus(desc, job);
	return !pool->failed || sfit_fail(why, "out of memory");
}
