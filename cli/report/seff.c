// SPDX-License-Identifier: GPL-2.0-or-later
// `sfit seff`. Scripts read seff's output by label, by field and by line number, so its labels,
// order, units and exit codes are kept, oddities included, and lines are added only at the end.
#include "cli/commands.h"
#include "cli/report/job_columns.h"
#include "cli/report/named.h"

#include <grp.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { SEFF_OK, SEFF_USAGE, SEFF_NOT_FOUND, SEFF_WHOLE_ARRAY };

// seff has no way to say "unknown", so such a figure is 0 here, and a last line says so.
struct figures {
	unsigned cpus;
	unsigned nodes;
	double cputime;
	double cpu_share;
	double used_kib;
	double allocated_kib;
	bool all_known;
};

static struct sfit_phrase say_time(double seconds)
{
	const unsigned long whole = (unsigned long)fmin(round(seconds), 1e15);

	return sfit_say("%s%02lu:%02lu:%02lu",
			whole >= 86400 ? sfit_say("%lu-", whole / 86400).text : "",
			whole / 3600 % 24, whole / 60 % 60, whole % 60);
}

static struct sfit_phrase say_kib(double kib)
{
	const char *unit = kib > 0 ? "KMGTPE" : "M";

	while (kib >= 1024 && unit[1]) {
		kib /= 1024;
		unit++;
	}
	return sfit_say("%.2f %cB", kib, *unit);
}

// seff counts memory over the whole job. A node that the record does not list counts as the median.
static double need_of_all_nodes(const struct sfit_attempt *job)
{
	struct sfit_record record;
	double sum = 0;
	unsigned listed = 0;
	double reported = fmax((double)job->run.nodes - job->run.silent_nodes, 1);

	sfit_comment_read(job->admin_comment, job->system_comment, &record, NULL, NULL);
	for (size_t i = 0; i < record.node_count; i++) {
		if (sfit_known(record.nodes[i].need)) {
			sum += record.nodes[i].need;
			listed++;
		}
	}
	if (listed < reported)
		sum += (reported - listed) * fmin(record.need_spread.median, job->run.most_need);
	sfit_record_free(&record);
	return sum;
}

static struct figures figures_of(const struct sfit_attempt *job)
{
	const struct sfit_run *run = &job->run;
	bool started = run->outcome != SFIT_NOT_STARTED;
	double used = sfit_run_was_measured(run) ? need_of_all_nodes(job) : job->steps.mem_total;
	struct figures figures = {
		.cpus = started && run->cpus ? run->cpus : 1,
		.nodes = started && run->nodes ? run->nodes : 1,
		.cputime = fmax(run->cputime, 0),
		.used_kib = fmax(used, 0) * 1024,
		.allocated_kib = fmax(sfit_run_mem_granted(run), 0) * 1024,
		.all_known = !started || (sfit_known(run->cputime) && sfit_known(used)),
	};

	if (sfit_run_was_measured(run))
		figures.cpu_share = fmax(run->cpu_share, 0);
	else if (job->elapsed)
		figures.cpu_share = round(figures.cputime) / job->elapsed / figures.cpus;
	return figures;
}

static struct sfit_phrase group_of(const struct sfit_attempt *job)
{
	const struct group *group = getgrgid(job->gid);

	return group ? sfit_say("%s", group->gr_name) : sfit_say("%u", job->gid);
}

// The first line names Ntasks and the second lacks it, as in seff.
static void print_debug(const struct sfit_attempt *job, const struct figures *figures)
{
	puts("Slurm data: JobID ArrayJobID User Group State Clustername Ncpus Nnodes Ntasks Reqmem "
	     "PerNode Cput Walltime Mem ExitStatus");
	printf("Slurm data: %u %s %s %s %s %s %u %u %.0f %d %.0f %u %.0f %u\n\n", job->raw_id,
	       job->array_id ? job->id : "", job->user, group_of(job).text, job->state,
	       job->cluster, figures->cpus, figures->nodes,
	       job->run.was_lowered ? figures->allocated_kib : fmax(job->mem_requested, 0) * 1024,
	       job->run.mem_option != SFIT_OPTION_MEM_PER_CPU, round(figures->cputime),
	       job->elapsed, figures->used_kib, job->wait_status >> 8);
}

static bool state_is(const struct sfit_attempt *job, const char *state)
{
	return strcmp(job->state, state) == 0;
}

static void print_identity(const struct sfit_attempt *job, const struct figures *figures)
{
	printf("Job ID: %u\n", job->raw_id);
	if (job->array_id)
		printf("Array Job ID: %s\n", job->id);
	printf("Cluster: %s\n", job->cluster);
	printf("User/Group: %s/%s\n", job->user, group_of(job).text);
	if (state_is(job, "PENDING") || state_is(job, "RUNNING"))
		printf("State: %s\n", job->state);
	else
		printf("State: %s (exit code %u)\n", job->state, job->wait_status >> 8);
	if (figures->cpus == 1)
		puts("Cores: 1");
	else
		printf("Nodes: %u\nCores per node: %u\n", figures->nodes,
		       figures->cpus / figures->nodes);
}

static void print_efficiency(const struct sfit_attempt *job, const struct figures *figures)
{
	const struct sfit_step_figures *steps = &job->steps;
	bool per_cpu = job->run.mem_option == SFIT_OPTION_MEM_PER_CPU;
	double allocated = figures->allocated_kib;

	printf("CPU Utilized: %s\n", say_time(figures->cputime).text);
	printf("CPU Efficiency: %.2f%% of %s core-walltime\n", figures->cpu_share * 100,
	       say_time((double)job->elapsed * figures->cpus).text);
	printf("Job Wall-clock time: %s\n", say_time(job->elapsed).text);
	printf("Memory Utilized: %s\n", say_kib(figures->used_kib).text);
	printf("Memory Efficiency: %.2f%% of %s (%s/%s)\n",
	       allocated > 0 ? figures->used_kib / allocated * 100 : 0, say_kib(allocated).text,
	       say_kib(allocated / (per_cpu ? figures->cpus : figures->nodes)).text,
	       per_cpu ? "core" : "node");
	if (!sfit_run_was_measured(&job->run) && steps->mem_largest_task > steps->mem_mean_task)
		printf("The task which had the largest memory consumption differs by %.2f%% from "
		       "the average task max memory consumption\n",
		       steps->mem_largest_task / steps->mem_mean_task * 100);
	if (state_is(job, "RUNNING"))
		puts("WARNING: Efficiency statistics can only be obtained after the job has ended "
		     "as seff tool is based on the accounting database data.");
}

static const char *why_no_record(const struct sfit_attempt *job)
{
	if (job->record_status == SFIT_LINE_DAMAGED)
		return "the job's record is damaged";
	if (job->record_status == SFIT_LINE_NEWER)
		return "the job's record is from a newer sfit";
	return sfit_record_is_due(job) ? "the job is not recorded yet" : "the job has no record";
}

static void print_additions(const struct sfit_attempt *job, const struct figures *figures)
{
	const struct sfit_run *run = &job->run;

	if (!sfit_run_ended(run))
		return;
	if (!sfit_run_was_measured(run))
		printf("Note: these are Slurm's own figures; %s.\n", why_no_record(job));
	else if (run->nodes > 1 && sfit_known(run->most_need))
		printf("Note: the fullest node needed %s.\n", say_kib(run->most_need * 1024).text);
	if (run->silent_nodes)
		printf("Note: %u of %u nodes did not report.\n", run->silent_nodes, run->nodes);
	if (sfit_run_lacked_memory(run))
		puts("Note: the job ran out of memory, so it needs more than the limit.");
	if (run->was_lowered)
		printf("Note: the job had all of its limit, but only %s was reserved.\n",
		       say_kib(run->mem_allocated * 1024).text);
	if (sfit_run_met_full_node(run))
		printf("Note: the job %s because its node ran out of memory.\n",
		       sfit_run_was_evicted(run) ? "was evicted" : "had an OOM kill");
	if (!figures->all_known)
		puts("Note: a figure that was not measured is shown as zero.");
}

static void print_seff(const struct sfit_attempt *job, bool debug)
{
	struct figures figures = figures_of(job);

	if (debug)
		print_debug(job, &figures);
	print_identity(job, &figures);
	if (state_is(job, "PENDING")) {
		puts("Efficiency not available for jobs in the PENDING state.");
		return;
	}
	print_efficiency(job, &figures);
	print_additions(job, &figures);
}

// Of an array or a heterogeneous job, seff shows the one with the lowest ID of its own.
static const struct sfit_attempt *first_job(const struct sfit_jobs *jobs)
{
	const struct sfit_attempt *first = NULL;

	for (size_t i = 0; i < jobs->count; i++) {
		if (!first || jobs->job[i]->raw_id <= first->raw_id)
			first = jobs->job[i];
	}
	return first;
}

static int show(const struct sfit_attempt *job, bool debug)
{
	if (!job) {
		fputs("Job not found.\n", stderr);
		return SEFF_NOT_FOUND;
	}
	if (job->array_id && job->array_task == SFIT_NO_INDEX) {
		fprintf(stderr, "Badly formatted array jobid %u with task_id = -2\n",
			job->array_id);
		return SEFF_WHOLE_ARRAY;
	}
	print_seff(job, debug);
	return SEFF_OK;
}

static int find_and_show(const char *word, bool debug)
{
	const struct sfit_filter any = {0};
	struct sfit_jobs jobs = {0};
	struct sfit_text why = {0};
	struct sfit_jobid id;
	struct sfit_named named = {.id = &id, .count = 1};
	int status = SEFF_NOT_FOUND;

	if (!sfit_jobid_parse(word, &id))
		return show(NULL, debug);
	// seff reads the number and no further.
	id.step = id.tasks = NULL;

	struct sfit_accounting *accounting = sfit_connect(&why);
	if (accounting && sfit_named_select(&named, &jobs, accounting, &any, &why))
		status = show(first_job(&jobs), debug);
	sfit_accounting_close(accounting);
	return sfit_report_exit(status, &why);
}

static int print_usage(void)
{
	puts("Usage: seff [Options] <Jobid>\n"
	     "       Options:\n"
	     "       -h    Help menu\n"
	     "       -v    Version\n"
	     "       -d    Debug mode: display raw Slurm data");
	return SEFF_USAGE;
}

int sfit_seff_main(int argc, char **argv)
{
	bool debug = false;
	bool help = false;

	if (argc == 2 && strcmp(argv[1], "--help") == 0)
		return print_usage();
	for (int key; (key = getopt(argc, argv, "+hvdf:")) != -1;) {
		if (key == 'v') {
			puts("seff Version 2.1");
			return SEFF_USAGE;
		}
		debug |= key == 'd';
		help |= key == 'h';
	}
	if (help || argc - optind != 1)
		return print_usage();
	return find_and_show(argv[optind], debug);
}
