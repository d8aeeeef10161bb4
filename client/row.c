// SPDX-License-Identifier: GPL-2.0-or-later
#include "client/row.h"

#include "common/sizing/submit_line.h"
#include "common/sizing/hint.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>

#define NEXTFLOWS_WARN_TIME 30

const struct sfit_state sfit_states[] = {
	{"PENDING", "PD", JOB_PENDING},
	{"RUNNING", "R", JOB_RUNNING},
	{"SUSPENDED", "S", JOB_SUSPENDED},
	{"COMPLETED", "CD", JOB_COMPLETE},
	{"CANCELLED", "CA", JOB_CANCELLED},
	{"FAILED", "F", JOB_FAILED},
	{"TIMEOUT", "TO", JOB_TIMEOUT},
	{"NODE_FAIL", "NF", JOB_NODE_FAIL},
	{"PREEMPTED", "PR", JOB_PREEMPTED},
	{"BOOT_FAIL", "BF", JOB_BOOT_FAIL},
	{"DEADLINE", "DL", JOB_DEADLINE},
	{"OUT_OF_MEMORY", "OOM", JOB_OOM},
	{"REQUEUED", "RQ", JOB_REQUEUE},
	{"REVOKED", "RV", JOB_REVOKED},
	{NULL, NULL, 0},
};

unsigned sfit_state_bit(uint32_t number)
{
	for (unsigned i = 0; sfit_states[i].name; i++) {
		if (sfit_states[i].number == number)
			return 1U << i;
	}
	return 0;
}

static unsigned tres_count(const char *string, uint32_t id)
{
	return (unsigned)fmin(fmax(sfit_tres_amount(string, id), 0), UINT32_MAX);
}

// A job that has not started is described by its request.
static const char *resources_of(const slurmdb_job_rec_t *row)
{
	return row->tres_alloc_str && *row->tres_alloc_str ? row->tres_alloc_str
							   : row->tres_req_str;
}

bool sfit_row_has_site_tres(const slurmdb_job_rec_t *row)
{
	for (const char *at = resources_of(row); at && *at; at = strchr(at + 1, ','))
		if (strtoul(at + (*at == ','), NULL, 10) >= SFIT_TRES_ID_FIRST_OF_SITE)
			return true;
	return false;
}

static const char *or_empty(const char *string)
{
	return string ? string : "";
}

static time_t time_or_zero(time_t time)
{
	return time == (time_t)NO_VAL || time == (time_t)INFINITE ? 0 : time;
}

static bool task_waits(const char *mask, size_t digits, size_t task)
{
	char digit[2] = {mask[digits - 1 - task / 4], '\0'};

	return strtoul(digit, NULL, 16) >> task % 4 & 1;
}

// The waiting tasks of an array share a row, which lists them as a hexadecimal mask. Returns
// their number.
static uint32_t name_waiting_tasks(char *id, size_t size, const slurmdb_job_rec_t *row)
{
	const char *mask = row->array_task_str + strspn(row->array_task_str, "0x");
	size_t digits = strlen(mask);
	size_t first = 0, last = 0, count = 0;

	for (size_t task = 0; task < digits * 4; task++) {
		if (!task_waits(mask, digits, task))
			continue;
		if (!count++)
			first = task;
		last = task;
	}
	if (count == 1)
		snprintf(id, size, "%u_[%zu]", row->array_job_id, first);
	else
		snprintf(id, size, "%u_[%zu%s%zu]", row->array_job_id, first,
			 last - first + 1 == count ? "-" : "..", last);
	return count ? (uint32_t)count : 1;
}

static void name_job(const slurmdb_job_rec_t *row, struct sfit_attempt *job)
{
	const size_t size = sizeof(job->id);
	char *id = job->id;

	job->array_tasks = row->array_job_id != 0;
	if (row->array_job_id && row->array_task_id != NO_VAL)
		snprintf(id, size, "%u_%u", row->array_job_id, row->array_task_id);
	else if (row->array_job_id && row->array_task_str)
		job->array_tasks = name_waiting_tasks(id, size, row);
	else if (row->het_job_id)
		snprintf(id, size, "%u+%u", row->het_job_id, row->het_job_offset);
	else
		snprintf(id, size, "%u", row->jobid);
}

static const char *state_name(uint32_t state)
{
	unsigned bit = sfit_state_bit(sfit_state_bit(state) ? state : state & JOB_STATE_BASE);

	return bit ? sfit_states[__builtin_ctz(bit)].name : "UNKNOWN";
}

static enum sfit_outcome outcome_of(const slurmdb_job_rec_t *row, const struct sfit_attempt *job)
{
	if (!job->start || !row->tres_alloc_str || !*row->tres_alloc_str)
		return SFIT_NOT_STARTED;
	if (row->state == JOB_CANCELLED && job->kind.is_worker)
		return SFIT_COMPLETED;
	switch (row->state) {
	case JOB_COMPLETE:
		return SFIT_COMPLETED;
	case JOB_TIMEOUT:
		return SFIT_TIMED_OUT;
	case JOB_OOM:
		return SFIT_OUT_OF_MEMORY;
	default:
		return job->end ? SFIT_CUT_SHORT : SFIT_RUNNING;
	}
}

static bool was_stopped(uint32_t state)
{
	return state == JOB_CANCELLED || state == JOB_PREEMPTED || state == JOB_NODE_FAIL ||
	       state == JOB_BOOT_FAIL || state == JOB_DEADLINE;
}

// Whether the job failed because --signal told it that its time was nearly up. A shell exits with
// 128 plus the signal's number, and so does Nextflow's trap. submitit exits with 1.
static bool failed_at_warning(const slurmdb_job_rec_t *row, const struct sfit_run *run)
{
	const int status = (int)row->exitcode;
	const int signal = WIFSIGNALED(status) ? WTERMSIG(status) : WEXITSTATUS(status) - 128;
	const double left = run->time_limit - row->elapsed;

	if (row->state != JOB_FAILED || sfit_run_lacked_memory(run) || sfit_run_met_full_node(run))
		return false;
	// The SubmitLine of a job from before this release may lack the option.
	if (signal == SIGUSR1 || signal == SIGUSR2)
		return left <= fmax(run->warning_lead, NEXTFLOWS_WARN_TIME + SFIT_WARNING_SLACK);
	return run->warning_lead && left <= run->warning_lead && row->elapsed >= SFIT_WARNING_SLACK;
}

static bool had_whole_nodes(const slurmdb_job_rec_t *row, const struct sfit_submit_line *line,
			    const struct sfit_run *run)
{
	const char *stored = sfit_stored_exclusivity(row);

	if (stored && *stored)
		return strcasecmp(stored, "node") == 0 || strcasecmp(stored, "topo") == 0;

	// Otherwise go by --exclusive in the command line, or by the job having got more CPUs than
	// rounding up to whole cores explains.
	if (line->exclusive)
		return true;
	return (run->cores ? run->cores : run->cpus / 2) > row->req_cpus && row->req_cpus > 0;
}

static void read_memory_request(const slurmdb_job_rec_t *row, const struct sfit_submit_line *line,
				struct sfit_run *run)
{
	uint64_t amount = row->req_mem & ~MEM_PER_CPU;

	run->mem_allocated =
		sfit_positive(sfit_tres_amount(resources_of(row), SFIT_TRES_ID_MEMORY));
	if (row->req_mem == NO_VAL64)
		return;
	if (amount) {
		run->mem_option =
			row->req_mem & MEM_PER_CPU ? SFIT_OPTION_MEM_PER_CPU : SFIT_OPTION_MEM;
		run->mem_asked = (double)amount;
	} else if (run->gpus && !line->all_memory) {
		run->mem_option = SFIT_OPTION_MEM_PER_GPU;
		run->mem_asked = run->mem_allocated / run->gpus;
	} else {
		run->all_memory = true;
	}
}

static void read_request(const slurmdb_job_rec_t *row, const struct sfit_gpu_tres *gpu,
			 struct sfit_run *run)
{
	run->cpus = tres_count(resources_of(row), SFIT_TRES_ID_CPU);
	run->nodes = tres_count(resources_of(row), SFIT_TRES_ID_NODE);
	run->gpus = tres_count(resources_of(row), gpu->count);
	if (row->timelimit == INFINITE)
		run->time_limit = INFINITY;
	else if (row->timelimit != NO_VAL)
		run->time_limit = sfit_positive(row->timelimit * 60.0);
}

// Like sacct's Planned, this leaves out the time spent held or waiting for other jobs.
static double wait_of(const slurmdb_job_rec_t *row, const struct sfit_attempt *job)
{
	time_t eligible = time_or_zero(row->eligible);
	time_t until = job->start ? job->start : job->end ? job->end : time(NULL);

	return eligible && eligible <= until ? (double)(until - eligible) : NAN;
}

// An update of a requeued job that is still completing rewrites the row of its last attempt. If
// backfill has run since the requeue, it has cleared the job's start time, and the row loses it
// too.
static bool has_lost_start(const slurmdb_job_rec_t *row)
{
	return row->state & JOB_REQUEUE && !time_or_zero(row->start) && time_or_zero(row->end) &&
	       row->alloc_nodes;
}

// Without a record, the start stays at the earliest possible time.
static void take_start_from_record(struct sfit_attempt *job)
{
	if (!sfit_run_was_measured(&job->run) || !sfit_known(job->run.elapsed))
		return;
	job->elapsed = (unsigned)ceil(job->run.elapsed);
	job->start = (time_t)fmax((double)job->submit, (double)(job->end - job->elapsed));
}

static const struct sfit_step_figures no_steps = {NAN, NAN, NAN, NAN, NAN, NAN, NAN};

void sfit_row_read(const slurmdb_job_rec_t *row, const struct sfit_gpu_tres *gpu,
		   struct sfit_attempt *job)
{
	struct sfit_submit_line line = sfit_submit_line_read(or_empty(row->submit_line));

	*job = (struct sfit_attempt){
		.name = or_empty(row->jobname),
		.user = or_empty(row->user),
		.account = or_empty(row->account),
		.partition = or_empty(row->partition),
		.cluster = or_empty(row->cluster),
		.nodelist = or_empty(row->nodes),
		.comment = or_empty(row->derived_es),
		.work_dir = or_empty(row->work_dir),
		.resources = or_empty(resources_of(row)),
		.requested = or_empty(row->tres_req_str),
		.constraints = or_empty(row->constraints),
		.reservation = or_empty(row->resv_name),
		.wckey = or_empty(row->wckey),
		.admin_comment = or_empty(row->admin_comment),
		.system_comment = or_empty(row->system_comment),
		.state = state_name(row->state),
		.submitted_by = line.program,
		.kind = sfit_kind_of(row->jobname, row->derived_es, row->submit_line,
				     row->work_dir),
		.state_code = row->state,
		.is_resized = row->state & JOB_RESIZING,
		.is_requeued = row->state & JOB_REQUEUE,
		.refuses_requeue = line.refuses_requeue,
		.own_sizing = line.sizing,
		.db_index = row->db_index,
		.node_count = row->alloc_nodes,
		.suspended = row->suspended,
		.raw_id = row->jobid,
		.array_id = row->array_job_id,
		.array_task = row->array_task_id == NO_VAL ? SFIT_NO_INDEX : row->array_task_id,
		.het_id = row->het_job_id,
		.het_offset = row->het_job_offset,
		.uid = row->uid,
		.gid = row->gid,
		.qos_id = row->qosid,
		.wait_status = row->exitcode,
		.mem_requested = sfit_tres_amount(row->tres_req_str, SFIT_TRES_ID_MEMORY),
		.submit = row->submit,
		.start = has_lost_start(row) ? row->submit : time_or_zero(row->start),
		.end = time_or_zero(row->end),
		.elapsed = row->elapsed,
		.billing = sfit_tres_amount(resources_of(row), SFIT_TRES_ID_BILLING),
		.steps = no_steps,
		.run = sfit_run_unknown(),
	};
	name_job(row, job);
	job->is_told_nothing =
		sfit_must_be_told_nothing(&job->kind, job->comment, row->submit_line);
	job->run.cpus_asked = row->req_cpus;
	job->run.is_interactive = strcmp(line.program, "sbatch") != 0;
	job->run.is_shell = line.is_shell;
	sfit_run_take_kind(&job->run, &job->kind, row->submit_line);
	job->run.outcome = outcome_of(row, job);
	job->run.was_stopped =
		job->run.outcome != SFIT_COMPLETED && was_stopped(row->state & JOB_STATE_BASE);
	if (job->run.outcome == SFIT_NOT_STARTED) {
		job->start = 0;
		job->nodelist = "";
	} else {
		job->run.elapsed = row->elapsed;
	}
	read_request(row, gpu, &job->run);
	read_memory_request(row, &line, &job->run);
	sfit_attempt_read_record(job);
	if (has_lost_start(row))
		take_start_from_record(job);
	job->wait = wait_of(row, job);
	job->run.failed_at_warning = failed_at_warning(row, &job->run);
	if (job->run.failed_at_warning)
		job->run.outcome = SFIT_TIMED_OUT;
	job->run.whole_nodes = had_whole_nodes(row, &line, &job->run);
	sfit_attempt_use_steps(job);
}

// NAN unless it is above 0.
static double mib_used(const char *usage)
{
	return sfit_positive(sfit_tres_amount(usage, SFIT_TRES_ID_MEMORY) / SFIT_MIB);
}

static void add_step_figures(struct sfit_step_figures *figures, const slurmdb_step_rec_t *step,
			     const struct sfit_gpu_tres *gpu)
{
	const slurmdb_stats_t *stats = &step->stats;
	double cputime = (double)step->tot_cpu_sec + step->tot_cpu_usec / 1e6;
	double total = mib_used(stats->tres_usage_in_tot);
	double largest = mib_used(stats->tres_usage_in_max);

	// Without a JobAcctGatherType a step has zeros, which are not measurements.
	if (cputime > 0 || sfit_known(total))
		figures->cputime = fmax(figures->cputime, 0) + cputime;
	if (total > fmax(figures->mem_total, 0)) {
		figures->mem_total = total;
		figures->mem_largest_task = largest;
		figures->mem_mean_task = mib_used(stats->tres_usage_in_ave);
	}
	figures->mem_per_node =
		fmax(figures->mem_per_node, fmax(largest, total / fmax(step->nnodes, 1)));
	figures->gpu_share =
		fmax(figures->gpu_share,
		     sfit_tres_amount(stats->tres_usage_in_max, gpu->utilisation) / 100);
	figures->gpu_mem = fmax(figures->gpu_mem,
				sfit_tres_amount(stats->tres_usage_in_max, gpu->memory) / SFIT_MIB);
}

// For a job whose record does not tell: the MiB on a node that the step's srun named, or NAN.
static double mib_named(const slurmdb_step_rec_t *step)
{
	const struct sfit_submit_line line = sfit_submit_line_read(or_empty(step->submit_line));

	if (line.memory == SFIT_NO_FIELD || line.all_memory)
		return NAN;
	return sfit_tres_amount(step->tres_alloc_str, SFIT_TRES_ID_MEMORY) / fmax(step->nnodes, 1);
}

void sfit_row_read_steps(const slurmdb_job_rec_t *row, const struct sfit_gpu_tres *gpu,
			 struct sfit_attempt *job)
{
	SFIT_LIST_ITERATOR *each = NULL;
	time_t busy_until = 0;
	double named = NAN;

	job->has_steps = true;
	job->steps = no_steps;
	job->run.single_task = true;
	if (!row->steps)
		return;
	for (const slurmdb_step_rec_t *step; (step = sfit_list_next(row->steps, &each));) {
		add_step_figures(&job->steps, step, gpu);
		if (step->step_id.step_id > SLURM_MAX_NORMAL_STEP_ID)
			continue;

		if (step->ntasks > 1 || step->start < busy_until || job->run.nodes > 1)
			job->run.single_task = false;
		// Steps that overlap may have shared out all of the job's memory.
		if (sfit_known(mib_named(step)))
			named = fmax(named,
				     step->start < busy_until ? job->run.limit : mib_named(step));
		if (step->end > busy_until)
			busy_until = step->end;
	}

	if (!sfit_known(job->run.recorded.step_mem) && strcmp(job->submitted_by, "srun") != 0)
		job->run.recorded.step_mem = named;

	// Slurm also stores zeros where nothing reads the GPUs. A GPU that is in use holds memory.
	if (!job->run.gpus || !(job->steps.gpu_mem > 0 || job->steps.gpu_share > 0))
		job->steps.gpu_mem = job->steps.gpu_share = NAN;
	sfit_attempt_use_steps(job);
}
