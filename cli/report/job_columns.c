// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/report/job_columns.h"

#include <assert.h>
#include <string.h>
#include <sys/wait.h>

#define RECORD_DUE_SECONDS 300

bool sfit_record_is_due(const struct sfit_attempt *job)
{
	return job->record_status == SFIT_LINE_ABSENT && sfit_run_ended(&job->run) &&
	       time(NULL) - job->end < RECORD_DUE_SECONDS;
}

bool sfit_need_is_floor(const struct sfit_run *run)
{
	return run->need_is_floor || sfit_run_lacked_memory(run);
}

static enum sfit_tone state_tone(const struct sfit_attempt *job)
{
	if (!sfit_run_ended(&job->run))
		return SFIT_PLAIN;
	return job->run.outcome == SFIT_COMPLETED ? SFIT_GOOD : SFIT_BAD;
}

static const char *record_word(const struct sfit_attempt *job)
{
	static const char *const words[] = {
		[SFIT_LINE_ABSENT] = "none",  [SFIT_LINE_OK] = "ok",
		[SFIT_LINE_NO_DATA] = "none", [SFIT_LINE_DAMAGED] = "damaged",
		[SFIT_LINE_NEWER] = "newer",
	};

	return sfit_record_is_due(job) ? "due" : words[job->record_status];
}

static const char *const source_words[] = {
	[SFIT_SOURCE_NONE] = "",     [SFIT_SOURCE_SLURM] = "slurm", [SFIT_SOURCE_JS1] = "js1",
	[SFIT_SOURCE_SFIT] = "sfit", [SFIT_SOURCE_LIVE] = "live",
};

struct sfit_advice sfit_running_fits(const struct sfit_run *run)
{
	return (struct sfit_advice){
		.mem.fit = sfit_run_nears_memory_limit(run) ? SFIT_TIGHT : SFIT_FIT_UNKNOWN,
		.time.fit = sfit_run_nears_time_limit(run) ? SFIT_TIGHT : SFIT_FIT_UNKNOWN};
}

static struct sfit_advice advice_for(const struct sfit_run *run)
{
	return sfit_run_ended(run) ? sfit_advise(&run, 1, true, SFIT_USUAL_MARGIN)
				   : sfit_running_fits(run);
}

#define SFIT_ROW struct sfit_attempt
#define TONE_OF(resource) .tone = sfit_tone_of(advice_for(&row->run).resource.fit)
#define ROUGH_IF_POLLED .rough = row->run.source == SFIT_SOURCE_SLURM

// clang-format off
SFIT_CELL(id, .text = row->id)
SFIT_CELL(raw_id, .number = row->raw_id)
SFIT_CELL(name, .text = row->name)
SFIT_CELL(user, .text = row->user)
SFIT_CELL(account, .text = row->account)
SFIT_CELL(partition, .text = row->partition)
SFIT_CELL(cluster, .text = row->cluster)
SFIT_CELL(state, .text = row->state, .tone = state_tone(row))
SFIT_CELL(exit_code, .number = sfit_run_ended(&row->run) ? (double)WEXITSTATUS(row->wait_status) : NAN)
SFIT_CELL(submit, .number = sfit_positive(row->submit))
SFIT_CELL(start, .number = sfit_positive(row->start))
SFIT_CELL(end, .number = sfit_positive(row->end))
SFIT_CELL(elapsed, .number = row->run.elapsed)
SFIT_CELL(time_limit, .number = row->run.time_limit)
SFIT_CELL(time, .number = sfit_run_time_share(&row->run), TONE_OF(time))
SFIT_CELL(nodelist, .text = row->nodelist)
SFIT_CELL(nodes, .number = sfit_positive(row->run.nodes))
SFIT_CELL(cpus, .number = sfit_positive(row->run.cpus))
SFIT_CELL(cores, .number = sfit_positive(row->run.cores))
SFIT_CELL(cputime, .number = row->run.cputime, ROUGH_IF_POLLED)
SFIT_CELL(cpu, .number = row->run.cpu_share, TONE_OF(cpus), ROUGH_IF_POLLED)
SFIT_CELL(core, .number = sfit_run_core_share(&row->run), TONE_OF(cpus), ROUGH_IF_POLLED)
SFIT_CELL(allocated, .number = row->run.mem_allocated)
SFIT_CELL(limit, .number = row->run.limit)
SFIT_CELL(need, .number = row->run.need, .floor = sfit_need_is_floor(&row->run), ROUGH_IF_POLLED)
SFIT_CELL(mem, .number = sfit_run_mem_share(&row->run), TONE_OF(mem), ROUGH_IF_POLLED)
SFIT_CELL(gpus, .number = row->run.gpus)
SFIT_CELL(gpu_peak, .number = row->steps.gpu_share)
SFIT_CELL(gpu_mem, .number = row->steps.gpu_mem)
SFIT_CELL(unused_core_hours, .number = sfit_run_unused_cpu_hours(&row->run), ROUGH_IF_POLLED)
SFIT_CELL(unused_gib_hours, .number = sfit_run_unused_gib_hours(&row->run), ROUGH_IF_POLLED)
SFIT_CELL(unused_gpu_hours, .number = sfit_run_unused_gpu_hours(&row->run))
SFIT_CELL(source, .text = source_words[row->run.source])
SFIT_CELL(record, .text = record_word(row))
SFIT_CELL(accuracy, .text = row->accuracy ? sfit_accuracy_name(row->accuracy) : "")
SFIT_CELL(kind, .text = row->kind.name)
SFIT_CELL(advice, .text = row->advice ? row->advice : "")
SFIT_CELL(advice_runs, .number = sfit_positive(row->advice_runs))
SFIT_CELL(comment, .text = row->comment)
SFIT_CELL(work_dir, .text = row->work_dir)
SFIT_CELL(wait, .number = row->wait)
SFIT_CELL(billing, .number = row->billing)
SFIT_CELL(billing_hours, .number = sfit_attempt_billing_hours(row))
SFIT_CELL(age, .number = row->run.age)
SFIT_CELL(gpu_idle_for, .number = row->run.gpu_idle_for)

#define FIGURE_CELL(name, ...) \
	SFIT_CELL(recorded_##name, .number = sfit_figure_cell(SFIT_FIGURE_##name, row->run.recorded.name))
#define FIGURE_GETTER(name, ...) get_recorded_##name,
SFIT_FIGURES(FIGURE_CELL)
static struct sfit_cell (*const figure_getters[])(const void *) = {SFIT_FIGURES(FIGURE_GETTER)};

static int compare_ids(const void *a, const void *b)
{
	return sfit_attempt_compare(a, b);
}

// A name alone is the place of a figure's column. Figures that have no place come last, so give them
// theirs before adding a column: scripts count the columns of CSV.
static struct sfit_column columns[SFIT_MAX_COLUMNS] = {
	{"id", "JOBID", SFIT_COLUMN_WORD, get_id, "123, 123_7 or 123+1", compare_ids},
	SFIT_COLUMN(raw_id, "RAWID", COUNT, "the job's own number, also for a task or component"),
	SFIT_COLUMN(name, "NAME", LONG_TEXT, "job name"),
	SFIT_COLUMN(user, "USER", WORD, "owner"),
	SFIT_COLUMN(account, "ACCOUNT", LONG_TEXT, "account"),
	SFIT_COLUMN(partition, "PARTITION", LONG_TEXT, "partition"),
	SFIT_COLUMN(cluster, "CLUSTER", WORD, "cluster"),
	SFIT_COLUMN(state, "STATE", WORD, "COMPLETED, FAILED, TIMEOUT and so on"),
	SFIT_COLUMN(exit_code, "EXIT", COUNT, "exit code"),
	SFIT_COLUMN(submit, "SUBMIT", DATE, "when it was submitted or requeued"),
	SFIT_COLUMN(start, "START", DATE, "when it started"),
	SFIT_COLUMN(end, "END", DATE, "when it ended"),
	SFIT_COLUMN(elapsed, "ELAPSED", SECONDS, "run time, without suspension"),
	SFIT_COLUMN(time_limit, "TIMELIMIT", SECONDS, "time limit"),
	SFIT_COLUMN(time, "TIME%", SHARE, "elapsed as a share of time_limit"),
	SFIT_COLUMN(nodelist, "NODELIST", LONG_TEXT, "the nodes"),
	SFIT_COLUMN(nodes, "NODES", COUNT, "nodes allocated"),
	SFIT_COLUMN(cpus, "CPUS", COUNT, "CPUs allocated, as Slurm counts them"),
	SFIT_COLUMN(cores, "CORES", COUNT, "physical cores under those CPUs"),
	SFIT_COLUMN(cputime, "CPUTIME", SECONDS, "CPU time used"),
	SFIT_COLUMN(cpu, "CPU%", SHARE, "cputime as a share of the allocated CPU time"),
	SFIT_COLUMN(core, "CORE%", SHARE, "the same, where one busy thread fills a core"),
	SFIT_COLUMN(allocated, "ALLOCATED", MIB, "memory allocated, all nodes together"),
	SFIT_COLUMN(limit, "LIMIT", MIB, "memory limit on the node that came nearest to it"),
	SFIT_COLUMN(need, "NEED", MIB, "most memory needed on that node, without file cache"),
	{.name = "peak"},
	SFIT_COLUMN(mem, "MEM%", SHARE, "need as a share of limit"),
	{.name = "oom"},
	{.name = "swap"},
	{.name = "cpu_pressure"},
	{.name = "mem_pressure"},
	SFIT_COLUMN(gpus, "GPUS", COUNT, "GPUs allocated"),
	SFIT_COLUMN(gpu_peak, "GPUPEAK%", SHARE, "highest GPU load of a task, summed over its GPUs"),
	SFIT_COLUMN(gpu_mem, "GPUMEM", MIB, "most GPU memory of a task, summed over its GPUs"),
	SFIT_COLUMN(unused_core_hours, "UNUSED_CORE_H", NUMBER, "core-hours allocated and not used"),
	SFIT_COLUMN(unused_gib_hours, "UNUSED_GIB_H", NUMBER, "GiB-hours asked for and not needed"),
	SFIT_COLUMN(source, "SOURCE", WORD, "origin of the figures: sfit, live, js1 or slurm"),
	SFIT_COLUMN(record, "RECORD", WORD, "ok, none, due, damaged or newer"),
	SFIT_COLUMN(accuracy, "ACCURACY", WORD, "of need: exact, estimate or lower-bound"),
	{.name = "busiest"},
	{.name = "refault"},
	{.name = "mapped"},
	SFIT_COLUMN(kind, "KIND", LONG_TEXT, "job name without digits, workflow rule, or label"),
	SFIT_COLUMN(advice, "ADVICE", OPTIONS, "what to ask for next time, from the kind's runs"),
	SFIT_COLUMN(advice_runs, "BASIS", COUNT, "runs that the advice is based on"),
	SFIT_COLUMN(comment, "COMMENT", LONG_TEXT, "the job's --comment, if accounting keeps it"),
	SFIT_COLUMN(work_dir, "WORKDIR", LONG_TEXT, "working directory"),
	SFIT_COLUMN(wait, "WAIT", SECONDS, "time in the queue, once it could have started"),
	SFIT_COLUMN(billing, "BILLING", COUNT, "billing units that Slurm charges for it"),
	SFIT_COLUMN(billing_hours, "BILLING_H", NUMBER, "those, times the hours that it ran"),
	SFIT_COLUMN(age, "AGE", SECONDS, "age of a running job's figures"),
	SFIT_COLUMN(gpu_idle_for, "IDLE_FOR", SECONDS, "time since its GPUs last worked"),
	{.name = "asked"},
	{.name = "given"},
	{.name = "gpu"},
	{.name = "gpu_idle"},
	{.name = "gpus_measured"},
	{.name = "gpus_unused"},
	{.name = "gpu_held"},
	{.name = "gpu_total"},
	{.name = "gpu_energy"},
	SFIT_COLUMN(unused_gpu_hours, "UNUSED_GPU_H", NUMBER, "GPU-hours measured and not used"),
};
// clang-format on

const struct sfit_column *sfit_job_columns(void)
{
	for (int i = 0; i < SFIT_FIGURE_COUNT; i++) {
		const struct sfit_figure *figure = &sfit_figures[i];
		struct sfit_column *place = columns;

		while (place->name && strcmp(place->name, figure->name) != 0)
			place++;
		assert(place + 1 < columns + SFIT_MAX_COLUMNS);
		if (figure->heading)
			*place = (struct sfit_column){figure->name,	   figure->heading,
						      sfit_figure_kind(i), figure_getters[i],
						      figure->help,	   NULL};
	}
	return columns;
}

static bool has_threads(const struct sfit_run *run)
{
	return sfit_run_threads_per_core(run) > 1;
}

static bool has_slurms_figures(const struct sfit_run *run)
{
	return run->source == SFIT_SOURCE_SLURM &&
	       (sfit_known(run->cpu_share) || sfit_known(run->need));
}

static bool has_floor(const struct sfit_run *run)
{
	return sfit_need_is_floor(run) && sfit_known(run->need);
}

static bool is_live(const struct sfit_run *run)
{
	return run->source == SFIT_SOURCE_LIVE;
}

static bool has_live_gpus(const struct sfit_run *run)
{
	return is_live(run) && sfit_known(run->gpu_idle_for);
}

static bool has_gpu_use(const struct sfit_run *run)
{
	return sfit_known(run->recorded.gpu);
}

static void print_footnotes(const struct sfit_jobs *jobs)
{
	size_t damaged = 0;
	size_t newer = 0;

	for (size_t i = 0; i < jobs->count; i++) {
		damaged += jobs->job[i]->record_status == SFIT_LINE_DAMAGED;
		newer += jobs->job[i]->record_status == SFIT_LINE_NEWER;
	}
	if (sfit_any_run(jobs, has_slurms_figures))
		sfit_print_line("~ Slurm's own figure, for lack of a record");
	if (sfit_any_run(jobs, has_floor))
		sfit_print_line(
			"+ At least this much: the job was killed, or not all of it was measured");
	if (sfit_any_run(jobs, sfit_run_was_cut) || sfit_any_run(jobs, sfit_run_was_raised))
		sfit_print_line("sfit changed the memory of some; -o +asked,given shows how");
	if (sfit_any_run(jobs, sfit_run_was_lowered))
		sfit_print_line(
			"sfit lowered the reservation of some; -o +asked,given,evicted shows how");
	if (sfit_any_run(jobs, sfit_run_had_node_oom))
		sfit_print_line(
			"Some were killed because their node ran out of memory; -o +node_oom shows "
			"which");
	if (damaged || newer)
		sfit_print_line(
			"Unreadable records: %zu damaged, %zu from a newer sfit; -o +record shows "
			"which",
			damaged, newer);
}

void sfit_print_jobs(const struct sfit_jobs *jobs, const struct sfit_report_options *options)
{
	const bool one_user = sfit_jobs_share(jobs, sfit_same_user);
	struct sfit_columns shown;

	// At 80 columns there is room for the limit or for the user.
	const char *usual = sfit_string(
		"id,%s%sname,state,elapsed,time,cpus,%s,need,%smem%s%s%s",
		sfit_jobs_share(jobs, sfit_same_cluster) ? "" : "cluster,", one_user ? "" : "user,",
		sfit_any_run(jobs, has_threads) ? "core" : "cpu", one_user ? "limit," : "",
		sfit_any_run(jobs, has_gpu_use) ? ",gpu" : "",
		sfit_any_run(jobs, has_live_gpus) ? ",gpu_idle_for" : "",
		sfit_any_run(jobs, is_live) ? ",age" : "");
	sfit_report_options_columns(options, sfit_job_columns(), usual, &shown, NULL);
	sfit_print_table(&shown, (const void *const *)jobs->job, jobs->count);
	if (sfit_wants_footnotes(options))
		print_footnotes(jobs);
}
