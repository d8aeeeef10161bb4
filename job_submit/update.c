// SPDX-License-Identifier: GPL-2.0-or-later
#include "job_submit/update.h"

#include "common/policy/request/desc.h"
#include "common/policy/request/tres.h"
#include "job_submit/environment.h"
#include "job_submit/put_back.h"
#include "job_submit/reply.h"
#include "job_submit/spread.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// The descriptions borrow their strings from Slurm's update and from the copy.
struct update {
	job_desc_msg_t *copy;
	job_desc_msg_t changes; // those that can take effect
	job_desc_msg_t before, after;
	char array[32]; // a new throttle, written as that of an array of unknown size
	size_t next;	// the first of `members` that `after` does not have yet
	bool may_stop_halfway;
};

struct member {
	size_t offset, size;
	enum sfit_field field;
};

#define MEMBER(name, field)                                                                        \
	{                                                                                          \
		offsetof(job_desc_msg_t, name), sizeof(sfit_empty_desc.name), SFIT_##field         \
	}

// What an owner can update and a policy can judge, in the order in which Slurm applies it.
static const struct member members[] = {
	MEMBER(array_inx, ARRAY_THROTTLE),
	MEMBER(exc_nodes, EXCLUDE),
	MEMBER(comment, COMMENT),
	MEMBER(qos, QOS),
	MEMBER(account, ACCOUNT),
	MEMBER(partition, PARTITION),
	MEMBER(req_nodes, NODELIST),
	MEMBER(reservation, RESERVATION),
	MEMBER(min_cpus, CPUS),
	MEMBER(pn_min_cpus, CPUS_PER_NODE),
	MEMBER(cpus_per_task, CPUS_PER_TASK),
	MEMBER(min_nodes, NODES),
	MEMBER(max_nodes, NODES),
	MEMBER(num_tasks, NTASKS),
	MEMBER(time_limit, TIME),
	MEMBER(time_min, TIME_MIN),
	MEMBER(requeue, REQUEUE),
	MEMBER(nice, NICE),
	MEMBER(pn_min_memory, MEM),
	MEMBER(pn_min_tmp_disk, TMP),
	MEMBER(sockets_per_node, SOCKETS_PER_NODE),
	MEMBER(threads_per_core, THREADS_PER_CORE),
	MEMBER(features, CONSTRAINT),
	MEMBER(prefer, PREFER),
	MEMBER(cpus_per_tres, CPUS_PER_GPU),
	MEMBER(tres_per_job, GPUS),
	MEMBER(tres_per_node, GPUS_PER_NODE),
	MEMBER(tres_per_socket, GPUS_PER_SOCKET),
	MEMBER(tres_per_task, GPUS_PER_TASK),
	MEMBER(mem_per_tres, MEM_PER_GPU),
	MEMBER(ntasks_per_tres, NTASKS_PER_GPU),
	MEMBER(name, JOB_NAME),
	MEMBER(work_dir, CHDIR),
	MEMBER(std_err, ERROR),
	MEMBER(std_out, OUTPUT),
	MEMBER(wckey, WCKEY),
	MEMBER(ntasks_per_socket, NTASKS_PER_SOCKET),
	MEMBER(licenses, LICENSES),
	MEMBER(mail_type, MAIL_TYPE),
	MEMBER(mail_user, MAIL_USER),
};

// The first member from `index` on that the update sets.
static size_t next_set(const job_desc_msg_t *changes, size_t index)
{
	for (; index < SFIT_COUNT(members); index++)
		if (memcmp((const char *)changes + members[index].offset,
			   (const char *)&sfit_empty_desc + members[index].offset,
			   members[index].size) != 0)
			break;
	return index;
}

// The fields that the update may change. Hold and release change none.
static uint64_t changed_fields(const job_desc_msg_t *update)
{
	uint64_t fields =
		update->tres_per_task || update->num_tasks != NO_VAL ? SFIT_BIT(SFIT_LICENSES) : 0;

	for (size_t i = next_set(update, 0); i < SFIT_COUNT(members); i = next_set(update, i + 1))
		fields |= SFIT_BIT(members[i].field);
	return fields;
}

// The scheduler writes DefCpuPerGPU and DefMemPerGPU into a job without the prefix of a request.
static char *unless_default(char *per_gpu)
{
	return per_gpu && strncmp(per_gpu, "gpu:", strlen("gpu:")) == 0 ? NULL : per_gpu;
}

// Later releases write the default name of the output into the job.
static bool is_default_output(const char *path)
{
	return path && (!strcmp(path, "slurm-%j.out") || !strcmp(path, "slurm-%A_%a.out"));
}

// The copy starts from zeros, not from NO_VAL, and includes what Slurm filled in by itself.
static job_desc_msg_t as_requested(const job_desc_msg_t *copy)
{
	const char *tasks_per_gpu = sfit_environment_get(copy, "SLURM_NTASKS_PER_GPU");
	job_desc_msg_t job = *copy;

	job.priority = NO_VAL;
	job.array_inx = NULL;
	job.cpus_per_tres = unless_default(job.cpus_per_tres);
	job.mem_per_tres = unless_default(job.mem_per_tres);
	job.core_spec = NO_VAL16; // shows in `shared`
	job.ntasks_per_tres = tasks_per_gpu ? (uint16_t)strtoul(tasks_per_gpu, NULL, 10) : NO_VAL16;
	if (!(job.bitflags & JOB_MEM_SET))
		job.pn_min_memory = NO_VAL64;
	if (!(job.bitflags & JOB_CPUS_SET) && job.cpus_per_task == 1)
		job.cpus_per_task = NO_VAL16;
	if (job.bitflags & SFIT_IMPLICIT_MAX_NODES)
		job.max_nodes = NO_VAL;
	if (is_default_output(job.std_out))
		job.std_out = NULL;
	if (job.nice == NICE_OFFSET)
		job.nice = NO_VAL;
	return job;
}

// Tasks that only follow from --ntasks-per-node must not keep a job from changing its nodes.
static void forget_derived_tasks(job_desc_msg_t *job, const job_desc_msg_t *changes)
{
	uint64_t tasks = (uint64_t)job->min_nodes * job->ntasks_per_node;
	uint64_t cpus_each = job->cpus_per_task == NO_VAL16 ? 1 : job->cpus_per_task;

	if (job->num_tasks != tasks || changes->num_tasks != NO_VAL)
		return;
	job->num_tasks = NO_VAL;
	if (job->min_cpus <= tasks * cpus_each)
		job->min_cpus = NO_VAL;
}

// NumNodes=ALL only asks for the size, and a job that has started can only give nodes back.
static void drop_harmless_changes(job_desc_msg_t *changes, bool has_started)
{
	if (changes->min_nodes == INFINITE)
		changes->min_nodes = NO_VAL;
	if (has_started) {
		changes->min_nodes = changes->max_nodes = NO_VAL;
		changes->req_nodes = NULL;
	}
}

static uint32_t updated(uint32_t change, uint32_t old)
{
	return change == NO_VAL ? old : change;
}

static bool has_doubtful_amount(const job_desc_msg_t *changes, const job_desc_msg_t *job)
{
	uint32_t time = updated(changes->time_limit, job->time_limit);
	uint32_t least_time = updated(changes->time_min, job->time_min);
	uint32_t most_cpus = updated(changes->max_cpus, job->max_cpus);

	return !changes->min_cpus || !changes->min_nodes || !changes->num_tasks ||
	       (most_cpus && most_cpus != NO_VAL) || changes->nice < NICE_OFFSET ||
	       updated(changes->min_nodes, job->min_nodes) >
		       updated(changes->max_nodes, job->max_nodes) ||
	       time > job->time_limit || (least_time != NO_VAL && least_time > time);
}

// Whether the update holds something that Slurm may refuse after it has begun to apply it.
static bool may_stop_halfway(const job_desc_msg_t *changes, const job_desc_msg_t *job)
{
	char **sizes = SFIT_JOB_SIZES((job_desc_msg_t *)changes);

	return has_doubtful_amount(changes, job) || changes->end_time || changes->deadline ||
	       changes->priority != NO_VAL || changes->shared != NO_VAL16 ||
	       changes->contiguous != NO_VAL16 || changes->core_spec != NO_VAL16 ||
	       changes->ntasks_per_node != NO_VAL16 || changes->features || changes->prefer ||
	       changes->cluster_features || changes->clusters || changes->wckey ||
	       changes->dependency || changes->std_out || changes->std_err || (sizes && *sizes);
}

// A lowered job is judged at its request, so putting it back to that changes nothing.
static void begin_update(struct update *update, const job_desc_msg_t *changes, bool has_started)
{
	const job_desc_msg_t *job = update->copy;
	const uint64_t asked = sfit_memory_asked(job, job->pn_min_memory);

	update->changes = *changes;
	update->changes.pn_min_memory = sfit_memory_asked(job, changes->pn_min_memory);
	update->before = as_requested(job);
	if (asked != job->pn_min_memory) {
		update->before.pn_min_memory = asked;
		if (update->changes.pn_min_memory == asked)
			update->changes.pn_min_memory = NO_VAL64;
	}
	drop_harmless_changes(&update->changes, has_started);
	if (changes->array_inx) {
		long throttle = strtol(changes->array_inx, NULL, 10);

		snprintf(update->array, sizeof(update->array), "0%%%ld",
			 throttle > 0 && throttle < INT32_MAX ? throttle : INT32_MAX);
		update->changes.array_inx = update->array;
	}
	forget_derived_tasks(&update->before, changes);
	update->after = update->before;
	update->next = next_set(&update->changes, 0);
	update->may_stop_halfway = may_stop_halfway(&update->changes, &update->before);
}

static bool removes_last_gpus(const struct update *update)
{
	bool had_gpus = false;

	for (size_t i = 0; i < SFIT_GPU_SPELLING_COUNT; i++) {
		const char *old = *sfit_desc_string(&update->before, sfit_gpu_spellings[i].offset);
		const char *asked =
			*sfit_desc_string(&update->changes, sfit_gpu_spellings[i].offset);
		const char *left = asked ? asked : old;

		if (sfit_tres_total(left, SFIT_TRES_GPU) || sfit_tres_total(left, SFIT_TRES_GRES))
			return false;
		had_gpus |= sfit_tres_total(old, SFIT_TRES_GPU) > 0;
	}
	return had_gpus;
}

// False, with advice in `why`, if the job would keep GPUs that it no longer shows.
static bool is_traceable(const struct update *update, struct sfit_text *why)
{
	if (SFIT_UPDATE_KEEPS_LAST_GRES && removes_last_gpus(update))
		return sfit_fail(why, "Slurm cannot take the last GPUs from a job; submit it anew");
	for (size_t i = 0; SFIT_UPDATE_MERGES_GRES && i < SFIT_GPU_SPELLING_COUNT; i++) {
		const char *old = *sfit_desc_string(&update->before, sfit_gpu_spellings[i].offset);
		const char *asked =
			*sfit_desc_string(&update->changes, sfit_gpu_spellings[i].offset);
		struct sfit_tres_item item;

		while (asked && *asked && sfit_tres_next_effective(&old, &item))
			if (item.kind == SFIT_TRES_GPU && !sfit_tres_has(asked, &item))
				return sfit_fail(why,
						 "Slurm would keep the job's present GPUs as well; "
						 "first clear them with an empty value, as in "
						 "TresPerNode=");
	}
	return true;
}

static bool is_complete(const struct update *update)
{
	return update->next == SFIT_COUNT(members);
}

// Slurm applies an update field by field, and keeps what it has applied when one field fails. This
// moves `after` on to the next state in which Slurm might leave the job. False after the last.
static bool advance(struct update *update)
{
	if (is_complete(update))
		return false;
	do {
		const struct member *member = &members[update->next];

		memcpy((char *)&update->after + member->offset,
		       (const char *)&update->changes + member->offset, member->size);
		update->next = next_set(&update->changes, update->next + 1);
	} while (!update->may_stop_halfway && !is_complete(update));
	return true;
}

job_desc_msg_t *sfit_job_copy(void *job_record, job_desc_msg_t *requested)
{
	job_desc_msg_t *copy = copy_job_record_to_job_desc(job_record);

	*requested = as_requested(copy);
	forget_derived_tasks(requested, &sfit_empty_desc);
	return copy;
}

// The copy's environment is one block with pointers into it, which Slurm's own free would abort on.
void sfit_job_copy_free(job_desc_msg_t *copy)
{
	if (copy->environment && copy->env_size)
		slurm_xfree((void **)&copy->environment[0]);
	slurm_xfree((void **)&copy->environment);
	copy->env_size = 0;
	slurm_xfree((void **)&copy->prefer); // which some releases leak
	slurm_free_job_desc_msg(copy);
}

static int judge(struct sfit_reply *reply, struct update *update)
{
	struct sfit_request before, after;
	struct sfit_verdict verdict;
	struct sfit_text why = {0};
	int code = SLURM_SUCCESS;

	if (!sfit_read_request(reply, &update->before, &before, &why) ||
	    !is_traceable(update, &why))
		return sfit_reply_unjudged(reply, &why);
	while (code == SLURM_SUCCESS && advance(update)) {
		if (!sfit_read_request(reply, &update->after, &after, &why))
			return sfit_reply_unjudged(reply, &why);
		sfit_job_unset(&after.job, SFIT_ARRAY_SIZE);
		sfit_decide_update(reply->current->loaded->policy, &before, &after, &verdict);
		if (!verdict.accepted || is_complete(update))
			code = sfit_reply_verdict(reply, &after, &verdict);
		sfit_verdict_free(&verdict);
	}
	if (!is_complete(update))
		sfit_reply_tell(
			reply,
			"Slurm may apply only part of this update, so each part must be allowed; "
			"try changing one thing at a time");
	return code;
}

// Slurm passes one update to each record of an array or a heterogeneous job in turn. What sfit adds
// for one record is named in the update's submit line, which Slurm ignores.
#define ADDED_MEMORY " sfit-added-memory"
#define ADDED_TASKS " sfit-added-tasks"

static void forget_added(job_desc_msg_t *desc)
{
	if (!desc->submit_line || !strstr(desc->submit_line, " sfit-added-"))
		return;
	if (strstr(desc->submit_line, ADDED_MEMORY))
		desc->pn_min_memory = NO_VAL64;
	if (strstr(desc->submit_line, ADDED_TASKS))
		desc->num_tasks = NO_VAL;
	slurm_xfree((void **)&desc->submit_line);
}

static int handle(struct sfit_reply *reply, job_desc_msg_t *desc, void *job_record, bool is_judged)
{
	struct update update = {.copy = copy_job_record_to_job_desc(job_record)};
	// Slurm clears JOB_WAS_RUNNING when a job first shrinks.
	const bool has_started =
		update.copy->bitflags & JOB_WAS_RUNNING || test_job_nodes_ready(job_record);
	const bool sets_memory = desc->pn_min_memory != NO_VAL64;
	const char *refusal = sfit_put_back(desc, changed_fields(desc), update.copy, has_started);
	int code = SLURM_SUCCESS;

	reply->facts.uid = update.copy->user_id;
	reply->job_id = SFIT_JOB_ID(update.copy);
	if (refusal) {
		sfit_reply_tell(reply, refusal);
		code = ESLURM_JOB_NOT_PENDING;
	} else if (!has_started && sfit_breaks_spread(desc, update.copy)) {
		sfit_reply_tell(reply,
				"the job was spread evenly to keep within the limits on a node, so "
				"its nodes, tasks and GPUs cannot be changed; submit it anew");
		sfit_reply_log(reply, "refused: the job was spread evenly over its nodes");
		code = ESLURM_BAD_DIST;
	} else if (is_judged) {
		begin_update(&update, desc, has_started);
		if (!is_complete(&update))
			code = judge(reply, &update);
	}
	if (!sets_memory && desc->pn_min_memory != NO_VAL64)
		slurm_xstrcat(&desc->submit_line, ADDED_MEMORY);
	if (SFIT_UPDATE_DERIVES_TASKS && sfit_keep_task_count(desc, update.copy, has_started))
		slurm_xstrcat(&desc->submit_line, ADDED_TASKS);
	sfit_job_copy_free(update.copy);
	return code;
}

int sfit_handle_update(job_desc_msg_t *desc, void *job_record, uint32_t submit_uid, char **err_msg)
{
	forget_added(desc);

	const uint64_t fields = changed_fields(desc);
	const bool is_users = fields && !validate_operator(submit_uid);
	struct sfit_reply reply = {.current = sfit_current_hold(), .err_msg = err_msg};
	const struct sfit_loaded *loaded = reply.current->loaded;
	const bool is_judged = is_users && loaded && sfit_policy_can_judge(loaded->policy, fields);
	const bool may_add_tasks =
		SFIT_ANY_UPDATE_DERIVES_TASKS && loaded &&
		sfit_policy_can_judge(loaded->policy, SFIT_BIT(SFIT_NTASKS_PER_NODE));
	int code = SLURM_SUCCESS;

	// Slurm reads the job's script from disk to copy it, under the write lock.
	if (is_judged || may_add_tasks || sfit_may_end_lowering(desc, fields))
		code = handle(&reply, desc, job_record, is_judged);
	sfit_facts_free(&reply.facts);
	sfit_current_release();
	return code;
}
