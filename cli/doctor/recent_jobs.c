// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/doctor/checks.h"
#include "cli/accounting/query.h"

#include <string.h>

enum { PERIOD_SECONDS = 24 * 3600, MINUTES = PERIOD_SECONDS / 60, GOOD_PERCENT = 95 };

// In a shorter job, the first reading of a GPU may come too late.
enum { LEAST_GPU_SECONDS = 120 };

// Records that lack a figure, which shows what the nodes lack.
struct shortfall {
	unsigned count;
	char example[sizeof(((struct sfit_attempt *)NULL)->id)];
};

// Jobs are counted by the minute of their start, so that jobs from before the first record (before
// sfit was installed) can be left out. Minute 0 also counts all earlier jobs.
struct census {
	time_t now;
	unsigned recorded[MINUTES + 1];
	unsigned unrecorded[MINUTES + 1];
	unsigned foreign;
	struct sfit_text foreign_example;
	struct shortfall no_peak, no_pressure, no_gpu;
};

static void count_if(bool lacks, struct shortfall *shortfall, const struct sfit_attempt *job)
{
	if (lacks && job->run.source == SFIT_SOURCE_SFIT && !shortfall->count++)
		memcpy(shortfall->example, job->id, sizeof(job->id));
}

static bool count_job(const struct sfit_attempt *job, void *context)
{
	struct census *census = context;
	const char *comment = job->admin_comment ? job->admin_comment : "";
	time_t since = job->start - (census->now - PERIOD_SECONDS);
	size_t minute = since < 0 ? 0 : since > PERIOD_SECONDS ? MINUTES : since / 60;

	// A job that was cancelled while it waited has nothing to record.
	if (!sfit_run_ended(&job->run))
		return true;
	if (*comment && sfit_comment_find(comment) != comment && !census->foreign++)
		sfit_text_printf(&census->foreign_example, "job %s: \"%.40s\"", job->id, comment);
	count_if(job->run.need_is_floor && !sfit_known(job->run.recorded.peak), &census->no_peak,
		 job);
	count_if(job->run.cputime > 0 && job->run.recorded.runtime > 0 &&
			 !sfit_known(job->run.recorded.cpu_pressure),
		 &census->no_pressure, job);
	count_if(job->run.gpus && job->run.elapsed >= LEAST_GPU_SECONDS &&
			 !sfit_known(fmax(job->run.recorded.gpu, job->run.recorded.gpu_held)),
		 &census->no_gpu, job);
	if (job->record_status == SFIT_LINE_OK ||
	    (job->record_status == SFIT_LINE_NO_DATA && !job->elapsed))
		census->recorded[minute]++;
	else if (census->now - job->end >= SFIT_BACKLOG_SECONDS)
		census->unrecorded[minute]++;
	return true;
}

static void check_share(struct sfit_diagnosis *diagnosis, const struct census *census)
{
	static const char fix[] = "Run \"sfit doctor --test-job\", and \"sfit doctor\" on a node "
				  "that ran such a job; slurmd's log there names the cause.";
	unsigned long recorded = 0, total = 0, before = 0;

	for (size_t minute = 0; minute <= MINUTES; minute++) {
		recorded += census->recorded[minute];
		total += census->recorded[minute];
		*(recorded ? &total : &before) += census->unrecorded[minute];
	}
	if (!recorded && before)
		sfit_problem(diagnosis, fix, "None of the last day's %lu job(s) has a record.",
			     before);
	else if (recorded * 100 < total * GOOD_PERCENT)
		sfit_problem(diagnosis, fix, "Only %lu of %lu recent jobs have a record (%lu%%).",
			     recorded, total, recorded * 100 / total);
	else if (total)
		sfit_passed(diagnosis, "%lu of %lu recent jobs have a record.", recorded, total);
	else
		sfit_not_checked(diagnosis, "No job has ended in the last day.");
}

static void check_kernels(struct sfit_diagnosis *diagnosis, const struct census *census)
{
	if (census->no_peak.count)
		sfit_warning(
			diagnosis,
			"On cgroup v2 the peak needs memory.peak, from Linux 5.19. Give those "
			"nodes a "
			"later kernel, or boot them with systemd.unified_cgroup_hierarchy=0.",
			"%u recent record(s), such as job %s's, have no peak of memory. Their need "
			"is a lower bound, so sfit advises no lower memory.",
			census->no_peak.count, census->no_peak.example);
	if (census->no_pressure.count && sfit_nodes_have_cgroup_v2())
		sfit_warning(diagnosis, "Boot those nodes with psi=1 on the kernel's command line.",
			     "%u recent record(s), such as job %s's, have no pressure figures, so "
			     "waiting for CPUs or memory is not measured.",
			     census->no_pressure.count, census->no_pressure.example);
	if (census->no_gpu.count)
		sfit_warning(
			diagnosis, "\"sfit doctor -v\", as root on that job's node, says why.",
			"%u recent record(s), such as job %s's, have no figures for their GPUs.",
			census->no_gpu.count, census->no_gpu.example);
}

static void check_foreign(struct sfit_diagnosis *diagnosis, const struct census *census)
{
	if (census->foreign)
		sfit_warning(
			diagnosis,
			"If a tool does that, set \"record: {field: system_comment}\" in "
			"sfit.yaml, or it may overwrite records.",
			"Something else wrote the AdminComment of %u recent job(s), such as %s.",
			census->foreign, sfit_text_str(&census->foreign_example));
	else
		sfit_passed(diagnosis, "Nothing else writes AdminComment.");
}

void sfit_doctor_check_jobs(struct sfit_diagnosis *diagnosis, struct sfit_record_settings settings)
{
	struct census census = {.now = time(NULL)};
	struct sfit_filter filter = {.only_ended = true, .start = census.now - PERIOD_SECONDS};
	struct sfit_visitor visitor = {.visit = count_job, .context = &census};
	sfit_auto_text why = {0};
	struct sfit_accounting *accounting = sfit_accounting_open(&why);

	if (accounting &&
	    sfit_accounting_walk(accounting, &filter, SFIT_STEPS_NONE, &visitor, &why)) {
		check_share(diagnosis, &census);
		check_kernels(diagnosis, &census);
		if (!settings.in_system_comment)
			check_foreign(diagnosis, &census);
	} else {
		sfit_problem(diagnosis, "See slurmdbd's log.", "%s", sfit_text_str(&why));
	}
	sfit_accounting_close(accounting);
	sfit_text_free(&census.foreign_example);
}
