// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/sizing/hint.h"

#include "common/record/node_report.h"
#include "common/sizing/phrase.h"

#include <string.h>

// The least time between two hints of one sort for one kind.
#define RAN_OUT_PAUSE_SECONDS 60
#define EXCESS_PAUSE_SECONDS 3600

const char *sfit_own_option(const struct sfit_verdict *verdict, const char *start)
{
	const char *list = sfit_job_word(&verdict->job, SFIT_SPANK);
	const char *option = list ? strstr(list, start) : NULL;

	return option ? option + strlen(start) : NULL;
}

enum sfit_sizing sfit_sizing_of(const struct sfit_verdict *verdict)
{
	const char *value = sfit_own_option(verdict, "sfit_sfit_sizing=");

	for (enum sfit_sizing sizing = 0; value && sizing < SFIT_SIZING_COUNT; sizing++)
		if (!strncasecmp(value, sfit_sizing_names[sizing],
				 strlen(sfit_sizing_names[sizing])))
			return sizing;
	return verdict->warn_only && verdict->sizing ? SFIT_SIZING_ADVISE : verdict->sizing;
}

// batchtools, and Snakemake's Slurm executor before 0.11.2, take a word on sbatch's standard error
// for the job ID. Of Snakemake's ways to submit, only that executor sets a comment. Dask drops the
// line, whose figure would not be the worker's need: see sfit_run_required_mib().
bool sfit_must_be_told_nothing(const struct sfit_kind *kind, const char *comment,
			       const char *submit_line)
{
	return (kind->workflow == SFIT_SNAKEMAKE && comment && *comment) || kind->is_dask ||
	       sfit_is_from_batchtools(submit_line);
}

struct sfit_kind sfit_kind_to_size(const struct sfit_job *job, const char *submit_line,
				   bool *is_told_nothing)
{
	const char *comment = sfit_job_word(job, SFIT_COMMENT);
	struct sfit_kind kind = sfit_kind_of(sfit_job_word(job, SFIT_JOB_NAME), comment,
					     submit_line, sfit_job_word(job, SFIT_CHDIR));

	*is_told_nothing = sfit_must_be_told_nothing(&kind, comment, submit_line);
	return kind;
}

// The subtraction wraps if the clock was set back, so a hint is then due.
static bool is_due(uint32_t told, time_t now, uint32_t pause)
{
	return (uint32_t)now - told >= pause;
}

// True for only one of the threads that find a hint due.
static bool claim(_Atomic uint32_t *told, time_t now, uint32_t pause)
{
	uint32_t last = *told;

	return is_due(last, now, pause) &&
	       atomic_compare_exchange_strong(told, &last, (uint32_t)now);
}

// Whether the owner may have fixed the cause in another way than with a larger amount. A later job
// shows that by completing on as little. Other tasks of the same array show nothing.
static bool may_be_fixed(const struct sfit_comparison *comparison,
			 const struct sfit_past_run *failed, const struct sfit_resource *resource)
{
	for (const struct sfit_past_run *run = comparison->runs + comparison->count;
	     --run > failed;)
		if (run->flags & SFIT_PAST_COMPLETED && run->submit > failed->end &&
		    sfit_run_had(run, resource) &&
		    sfit_run_had(run, resource) <= sfit_run_had(failed, resource))
			return true;
	return comparison->range.low > failed->nodes ||
	       (resource->is_time &&
		(comparison->fewest_cpus > failed->cpus || comparison->setup != failed->setup));
}

// "job 4711, like this one, ran out of memory at 8G; this asks for 8G again". Returns whether there
// is such a run, even if the hint is not due.
static bool hint_of_running_out(const struct sfit_comparison *comparison,
				const struct sfit_resource *resource, _Atomic uint32_t *told,
				struct sfit_text *line)
{
	for (size_t i = comparison->count; resource->field != SFIT_NO_FIELD && i--;) {
		const struct sfit_past_run *run = &comparison->runs[i];
		const int64_t had = sfit_run_had(run, resource);

		if (!sfit_run_lacked(run, resource) || resource->amount > had ||
		    may_be_fixed(comparison, run, resource))
			continue;
		if (claim(told, comparison->job->now, RAN_OUT_PAUSE_SECONDS))
			sfit_text_printf(
				line,
				"job %u%s, like this one, ran out of %s at %s; this asks for %s%s",
				run->job_id,
				run->task == SFIT_NO_TASK ? "" : sfit_say("_%u", run->task).text,
				resource->is_time ? "time" : "memory",
				sfit_field_format(resource->field, had).text,
				sfit_field_format(resource->field, resource->amount).text,
				resource->amount == had ? " again" : "");
		return true;
	}
	return false;
}

// "your last 12 "align" jobs needed at most 3.4G; --mem=4G would do, not 64G (sfit --kind align)"
static void say_excess(const char *kind_name, const struct sfit_lowered *mem,
		       const struct sfit_lowered *time, struct sfit_text *line)
{
	static const char needs_no_quotes[] =
		"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_-.:/+";
	const char *joint = mem->value && time->value ? " and " : "";

	sfit_text_printf(line, "your last %zu \"", (mem->value ? mem : time)->runs);
	sfit_add_users_text(line, kind_name);
	sfit_text_printf(line, "\" jobs needed at most %s%s%s; ",
			 mem->value ? sfit_say_mib(mem->used).text : "", joint,
			 time->value ? sfit_say_seconds(time->used).text : "");
	if (mem->value)
		sfit_text_printf(line, "%s=%s ", sfit_fields[mem->field].option,
				 sfit_format_size(mem->value).text);
	if (time->value)
		sfit_text_printf(line, "--time=%s ", sfit_format_time(time->value).text);
	sfit_text_printf(line, "would do, not %s%s%s",
			 mem->value ? sfit_format_size(mem->asked).text : "", joint,
			 time->value ? sfit_format_time(time->asked).text : "");
	if (kind_name[strspn(kind_name, needs_no_quotes)])
		sfit_text_add(line, " (sfit --kinds)");
	else
		sfit_text_printf(line, " (sfit --kind %s)", kind_name);
}

// Drops an amount that a running job has reached. Reports have no kind, so any job counts that has
// this job's memory limit.
static void heed_running(const struct sfit_comparison *comparison, const struct sfit_text *reports,
			 struct sfit_lowered *mem, struct sfit_lowered *time)
{
	const struct sfit_resource *asked = &comparison->mem;

	for (struct sfit_span rest = {sfit_text_str(reports), reports->length}; rest.length;) {
		const struct sfit_span line = sfit_span_cut(&rest, '\n');
		struct sfit_node_report report;

		if (sfit_node_report_parse(line.start, line.length, &report, NULL) !=
			    SFIT_LINE_OK ||
		    report.limit / SFIT_MIB < floor((double)asked->value * asked->parts) ||
		    report.limit / SFIT_MIB > (double)asked->amount)
			continue;
		if (report.need / SFIT_MIB >= (double)mem->value * asked->parts ||
		    report.step_mem / SFIT_MIB > (double)mem->value * asked->parts)
			mem->value = 0;
		if (report.ended - report.began >= (double)time->value * 60)
			time->value = 0;
	}
}

void sfit_hint(const struct sfit_accepted_job *job, struct sfit_past_kind *kind,
	       void (*list_running)(uint32_t owner, struct sfit_text *reports),
	       struct sfit_text *line)
{
	const struct sfit_comparison comparison = sfit_compare_with_history(job, kind);
	struct sfit_lowered mem, time;

	if (hint_of_running_out(&comparison, &comparison.mem, &kind->told_of_running_out, line) ||
	    hint_of_running_out(&comparison, &comparison.time, &kind->told_of_running_out, line) ||
	    !is_due(kind->told_of_excess, job->now, EXCESS_PAUSE_SECONDS))
		return;
	sfit_estimate_lower(&comparison, &comparison.mem, &sfit_for_hint, &mem);
	sfit_estimate_lower(&comparison, &comparison.time, &sfit_for_hint, &time);
	if (!(mem.value || time.value) ||
	    !claim(&kind->told_of_excess, job->now, EXCESS_PAUSE_SECONDS))
		return;

	struct sfit_request request = *job->request;
	sfit_auto_text reports = {0};

	if (list_running)
		list_running(kind->uid, &reports);
	heed_running(&comparison, &reports, &mem, &time);
	sfit_fit_lower(job, &request, false, &mem);
	sfit_fit_lower(job, &request, false, &time);
	if (mem.value || time.value)
		say_excess(job->kind_name, &mem, &time, line);
}

void sfit_hint_at_end(const struct sfit_accepted_job *job, const struct sfit_past_kind *kind,
		      const struct sfit_text *running, struct sfit_text *options)
{
	const struct sfit_comparison comparison = sfit_compare_with_history(job, kind);
	struct sfit_request request = *job->request;
	struct sfit_lowered mem, time, *const changes[] = {&mem, &time};

	sfit_estimate_lower(&comparison, &comparison.mem, &sfit_for_report, &mem);
	sfit_estimate_lower(&comparison, &comparison.time, &sfit_for_report, &time);
	heed_running(&comparison, running, &mem, &time);
	sfit_estimate_higher(&comparison, &comparison.mem, &mem);
	sfit_estimate_higher(&comparison, &comparison.time, &time);
	for (size_t i = 0; i < SFIT_COUNT(changes); i++) {
		struct sfit_lowered *change = changes[i];

		if (job->policy)
			sfit_fit_lower(job, &request, false, change);
		if (change->value)
			sfit_text_printf(options, "%s%s=%s", options->length ? " " : "",
					 sfit_fields[change->field].option,
					 sfit_field_format(change->field, change->value).text);
	}
}
