// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/report/usage.h"

#include "cli/output/terminal.h"
#include "common/sizing/phrase.h"

static void add_hours(struct sfit_hours *hours, double allocated, double unused)
{
	if (!sfit_known(unused))
		return;
	hours->jobs++;
	hours->allocated += allocated;
	hours->unused += unused;
}

static void add_sized(struct sfit_sized_runs *sized, const struct sfit_run *run, bool failed)
{
	const double gib_hours = fmax(run->mem_allocated / 1024 * (run->elapsed / 3600), 0);

	sized->attempts++;
	sized->completed += run->outcome == SFIT_COMPLETED;
	if (!failed) {
		sized->gib_hours_saved += fmax(
			gib_hours * (run->recorded.asked / sfit_positive(run->recorded.given) - 1),
			0);
		return;
	}
	sized->failed++;
	sized->core_hours_lost += fmax(run->cpus * run->elapsed / 3600, 0);
	sized->gib_hours_lost += gib_hours;
}

void sfit_usage_add(struct sfit_usage *usage, const struct sfit_attempt *job)
{
	const struct sfit_run *run = &job->run;
	const double hours = run->elapsed / 3600,
		     gib_hours = sfit_run_mem_granted(run) / 1024 * hours;

	if (sfit_known(job->billing)) {
		usage->billed_jobs++;
		usage->billing_hours += sfit_attempt_billing_hours(job);
	}
	// The row's state does not show a rerun: from 25.11, a requeue after the job's end keeps
	// it.
	if (run->was_lowered)
		add_sized(&usage->loans, run, sfit_run_was_evicted(run));
	else if (sfit_run_was_cut(run) || sfit_run_was_raised(run))
		add_sized(sfit_run_was_cut(run) ? &usage->cuts : &usage->retries, run,
			  sfit_run_failed(run));
	usage->jobs++;
	usage->unrecorded += !sfit_run_was_measured(run);
	add_hours(&usage->cores, run->cpus * hours, sfit_run_unused_cpu_hours(run));
	add_hours(&usage->gib, gib_hours, sfit_run_unused_gib_hours(run));
	add_hours(&usage->gpus, run->recorded.gpus_measured * hours,
		  sfit_run_unused_gpu_hours(run));
	usage->gpu_jobs += run->gpus || sfit_known(run->recorded.gpu);
}

double sfit_hours_allocated(const struct sfit_hours *hours)
{
	return hours->jobs ? hours->allocated : NAN;
}

double sfit_hours_unused(const struct sfit_hours *hours)
{
	return hours->jobs ? hours->unused : NAN;
}

double sfit_hours_share_used(const struct sfit_hours *hours)
{
	return 1 - hours->unused / hours->allocated;
}

double sfit_usage_waste(const struct sfit_usage *usage)
{
	return usage->cores.jobs || usage->gpus.jobs
		       ? usage->cores.unused + SFIT_CORES_PER_GPU * usage->gpus.unused
		       : NAN;
}

double sfit_usage_net_gib_hours(const struct sfit_usage *usage)
{
	return usage->loans.gib_hours_saved - usage->loans.gib_hours_lost;
}

// Ends the line with what the failed attempts cost, and prints it.
static void print_sized(struct sfit_text *line, const char *which,
			const struct sfit_sized_runs *sized)
{
	if (sized->core_hours_lost > 0)
		sfit_text_printf(line, "%s took %s core-hours and %s GiB-hours", which,
				 sfit_say_number(sized->core_hours_lost).text,
				 sfit_say_number(sized->gib_hours_lost).text);
	sfit_text_add(line, ".");
	if (sized->attempts)
		sfit_print_wrapped("", sfit_text_str(line), SFIT_PLAIN);
	sfit_text_free(line);
}

static void print_lending(const struct sfit_usage *usage)
{
	const struct sfit_sized_runs *loans = &usage->loans;
	const char *line =
		sfit_string("Lending gained a net %s GiB-hours on %s; %s lost %s core-hours.",
			    sfit_say_number(sfit_usage_net_gib_hours(usage)).text,
			    sfit_say_count(loans->attempts, "lowered reservation").text,
			    sfit_say_count(loans->failed, "eviction").text,
			    sfit_say_number(loans->core_hours_lost).text);

	sfit_print_wrapped("", line, SFIT_PLAIN);
}

void sfit_print_sizing(const struct sfit_usage *usage)
{
	struct sfit_text line = {0};

	if (usage->loans.attempts)
		print_lending(usage);
	sfit_text_printf(&line, "Sizing cut %s and saved %s GiB-hours; %zu had to run again",
			 sfit_say_count(usage->cuts.attempts, "attempt").text,
			 sfit_say_number(usage->cuts.gib_hours_saved).text, usage->cuts.failed);
	print_sized(&line, ", which", &usage->cuts);
	sfit_text_printf(&line, "Retries gave %s more memory, and %zu completed",
			 sfit_say_count(usage->retries.attempts, "attempt").text,
			 usage->retries.completed);
	print_sized(&line, "; those that failed", &usage->retries);
}

void sfit_print_gaps(const struct sfit_usage *usage)
{
	if (usage->unrecorded)
		sfit_print_line("Slurm's own figures stand in for %s without a record.",
				sfit_say_count(usage->unrecorded, "job").text);
	if (usage->cores.jobs < usage->jobs || usage->gib.jobs < usage->jobs)
		sfit_print_line(
			"Left out for lack of a figure: %s from core-hours, %zu from GiB-hours.",
			sfit_say_count(usage->jobs - usage->cores.jobs, "job").text,
			usage->jobs - usage->gib.jobs);
	if (usage->gpus.jobs < usage->gpu_jobs)
		sfit_print_line(
			"GPU use was not measured in %s with GPUs, so the waste may be higher.",
			sfit_say_count(usage->gpu_jobs - usage->gpus.jobs, "job").text);
}
