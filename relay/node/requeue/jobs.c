// SPDX-License-Identifier: GPL-2.0-or-later
#include "relay/node/requeue/jobs.h"

#include "client/controller.h"
#include "client/job.h"
#include "common/util/clock.h"
#include "common/policy/request/desc.h"
#include "common/policy/request/release.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define PATIENCE_MS (24 * 3600 * 1000)
#define FIRST_PAUSE_MS 100
#define LONGEST_PAUSE_MS 5000

// slurmctld refuses an update while slurmdbd gives the job its row, as it does after each requeue.
#if SFIT_SLURM_SINCE(24, 11)
#define IS_WAITING_FOR_SLURMDBD(error) false
#else
#define IS_WAITING_FOR_SLURMDBD(error) ((error) == ESLURM_JOB_SETTING_DB_INX)
#endif

bool sfit_is_worth_repeating(int error, int64_t since)
{
	// Codes below slurmctld's own are those of the system and of the connection.
	const bool is_unanswered =
		(error > 0 && error < ESLURM_INVALID_PARTITION_NAME && error != EPERM) ||
		error == ESLURM_IN_STANDBY_MODE || error == SFIT_ANSWER_ASK_AGAIN ||
		error == SLURM_PROTOCOL_SOCKET_IMPL_TIMEOUT ||
		error == SLURM_PROTOCOL_SOCKET_ZERO_BYTES_SENT || IS_WAITING_FOR_SLURMDBD(error);
	const int64_t waited = sfit_clock_ms() - since;

	if (!is_unanswered || waited > PATIENCE_MS)
		return false;
	sfit_clock_pause(waited < 10 * LONGEST_PAUSE_MS ? FIRST_PAUSE_MS + waited / 10
							: LONGEST_PAUSE_MS);
	return true;
}

job_info_msg_t *sfit_load_jobs(uint32_t job_id)
{
	const int64_t since = sfit_clock_ms();
	job_info_msg_t *jobs = NULL;
	int error;

	do
		error = sfit_job_load(job_id, &jobs);
	while (sfit_is_worth_repeating(error, since));
	errno = error;
	return error ? NULL : jobs;
}

const slurm_job_info_t *sfit_job_among(const job_info_msg_t *jobs, uint32_t job_id)
{
	for (uint32_t i = 0; jobs && i < jobs->record_count; i++)
		if (jobs->job_array[i].job_id == job_id)
			return &jobs->job_array[i];
	return NULL;
}

// The scheduler writes DefMemPerGPU into a job even if that has another option.
struct sfit_memory sfit_memory_of(const slurm_job_info_t *job)
{
	const uint64_t plain = job->pn_min_memory == NO_VAL64 ? 0 : job->pn_min_memory;
	const char *per_gpu = job->mem_per_tres;

	if (per_gpu && *per_gpu && !(plain && job->bitflags & JOB_MEM_SET)) {
		for (const char *separator; (separator = strpbrk(per_gpu, ":="));)
			per_gpu = separator + 1;
		return (struct sfit_memory){SFIT_OPTION_MEM_PER_GPU,
					    (double)strtoull(per_gpu, NULL, 10)};
	}
	return (struct sfit_memory){plain & MEM_PER_CPU ? SFIT_OPTION_MEM_PER_CPU : SFIT_OPTION_MEM,
				    (double)(plain & ~MEM_PER_CPU)};
}

struct sfit_job_name sfit_job_name(const slurm_job_info_t *job)
{
	struct sfit_job_name name;

	if (job->array_job_id)
		snprintf(name.text, sizeof(name.text), "%u_%u", job->array_job_id,
			 job->array_task_id);
	else
		snprintf(name.text, sizeof(name.text), "%u", job->job_id);
	return name;
}

// A call that names tasks answers for each.
static int outcome(int rc, job_array_resp_msg_t *each)
{
	int error = rc == SLURM_SUCCESS ? 0 : errno ? errno : rc;

	for (uint32_t i = 0; each && i < each->job_array_count && !error; i++)
		error = (int)each->error_code[i];
	if (each)
		slurm_free_job_array_resp(each);
	return error;
}

int sfit_requeue(const char *jobs, bool only_if_running)
{
	job_array_resp_msg_t *each = NULL;
	int rc = slurm_requeue2((char *)jobs, only_if_running ? JOB_RUNNING : 0, &each);

	return outcome(rc, each);
}

static int update(const char *jobs, job_desc_msg_t *changes)
{
	const int64_t since = sfit_clock_ms();
	int error;

	changes->job_id_str = (char *)jobs;
	do {
		job_array_resp_msg_t *each = NULL;
		int rc = slurm_update_job2(changes, &each);

		error = outcome(rc, each);
	} while (sfit_is_worth_repeating(error, since));
	return error;
}

// Slurm wants the GPUs named again, and for a GPU type keeps the old amount unless told otherwise.
static void set_per_gpu(const slurm_job_info_t *job, double value, job_desc_msg_t *changes,
			struct sfit_pool *pool)
{
	struct sfit_text amounts = {0};
	struct sfit_job gpus;

	changes->tres_per_job = job->tres_per_job;
	changes->tres_per_node = job->tres_per_node;
	changes->tres_per_socket = job->tres_per_socket;
	changes->tres_per_task = job->tres_per_task;

	const char *type = sfit_job_from_desc(changes, &gpus, pool, NULL)
				   ? sfit_job_word(&gpus, SFIT_GPU_TYPE)
				   : NULL;

	for (; type; type = (type = strchr(type, ',')) ? type + 1 : NULL)
		sfit_text_printf(&amounts, "%s%sgpu:%.*s:%.0f", amounts.length ? "," : "",
				 SFIT_GRES_PREFIX, (int)strcspn(type, ","), type, value);
	if (!amounts.length)
		sfit_text_printf(&amounts, "%sgpu:%.0f", SFIT_GRES_PREFIX, value);
	changes->mem_per_tres = (char *)sfit_pool_take(pool, &amounts);
}

int sfit_set_memory(const char *jobs, const slurm_job_info_t *like, double value)
{
	const enum sfit_mem_option option = sfit_memory_of(like).option;
	struct sfit_pool pool = {0};
	job_desc_msg_t changes;

	slurm_init_job_desc_msg(&changes);
	if (option == SFIT_OPTION_MEM_PER_GPU)
		set_per_gpu(like, value, &changes, &pool);
	else
		changes.pn_min_memory =
			(uint64_t)value | (option == SFIT_OPTION_MEM_PER_CPU ? MEM_PER_CPU : 0);

	int error = update(jobs, &changes);

	sfit_pool_free(&pool);
	return error;
}

int sfit_forbid_requeue(const char *jobs)
{
	job_desc_msg_t changes;

	slurm_init_job_desc_msg(&changes);
	changes.requeue = 0;
	return update(jobs, &changes);
}

int sfit_release(const char *jobs)
{
	job_desc_msg_t changes;

	slurm_init_job_desc_msg(&changes);
	changes.priority = INFINITE;
	return update(jobs, &changes);
}

int sfit_ask_put_back(const char *jobs)
{
	job_desc_msg_t changes;

	slurm_init_job_desc_msg(&changes);
	changes.submit_line = (char *)SFIT_ASK_PUT_BACK;
	return update(jobs, &changes);
}

// From "cpu=2,mem=1.50G,billing=2", with sizes in MiB.
static double amount_in(const char *tres, const char *key)
{
	static const char units[] = "MGTP";
	const char *item = tres;
	char *unit;

	while (item && strncmp(item, key, strlen(key)) != 0)
		item = (item = strchr(item, ',')) ? item + 1 : NULL;
	if (!item)
		return NAN;
	double amount = strtod(item + strlen(key), &unit);
	const char *power = *unit ? strchr(units, *unit) : NULL;

	return power ? amount * pow(1024, (double)(power - units)) : amount;
}

// After a requeue Slurm shows the first attempt's as allocated, but holds the job to that of its
// present request, on the CPUs that it gets.
static double billing_of(const slurm_job_info_t *job)
{
	const char *allocated = job->tres_alloc_str, *asked = job->tres_req_str;

	return fmax(amount_in(allocated, "billing="),
		    job->restart_cnt ? amount_in(asked, "billing=") * amount_in(allocated, "cpu=") /
					       amount_in(asked, "cpu=")
				     : 0);
}

static void describe(const slurm_job_info_t *job, struct sfit_ending *ending)
{
	struct sfit_memory memory = sfit_memory_of(job);
	const char *allocated = job->tres_alloc_str;
	const double nodes = amount_in(allocated, "node=");

	ending->job_id = job->job_id;
	ending->restarts = job->restart_cnt;
	ending->ends_at = sfit_state_of(job) == JOB_RUNNING ? (double)job->end_time : 0;
	ending->size = (struct sfit_size){
		.option = memory.option,
		.value = memory.value,
		.mem = memory.option == SFIT_OPTION_MEM ? memory.value * nodes
							: amount_in(allocated, "mem="),
		.cpus = amount_in(allocated, "cpu="),
		.billing = billing_of(job),
		.nodes = nodes,
		.minutes = job->time_limit && job->time_limit < NO_VAL ? (double)job->time_limit
								       : NAN};
	if (job->partition)
		snprintf(ending->partition, sizeof(ending->partition), "%.*s",
			 (int)strcspn(job->partition, ","), job->partition);
	if (job->nodes && strlen(job->nodes) < sizeof(ending->hosts))
		snprintf(ending->hosts, sizeof(ending->hosts), "%s", job->nodes);
}

int sfit_ask_about_job(enum sfit_call call, const slurm_job_info_t *job, struct sfit_text *answer)
{
	const int64_t since = sfit_clock_ms();
	struct sfit_ending ending = {.killed = call == SFIT_CALL_ending};
	struct sfit_text question = {0};
	int code;

	describe(job, &ending);
	sfit_ending_format(&ending, &question);
	do
		code = sfit_controller_call(call, sfit_text_str(&question), answer);
	while (sfit_is_worth_repeating(code, since));
	sfit_text_free(&question);
	return code;
}
