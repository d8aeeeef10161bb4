// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/sizing/planning.h"

#include "common/sizing/comparison.h"
#include "common/policy/cluster/cluster.h"

#include <math.h>
#include <string.h>

#define SCRIPT_BYTES_MAX (256 << 10)
#define LEAST_TASKS_TO_LEARN 3

// -1 without the option.
static int own_retries(const struct sfit_verdict *verdict)
{
	const char *value = sfit_own_option(verdict, "sfit_sfit_retry=");

	return value ? sfit_retries_named(value) : -1;
}

int sfit_retries_of(const struct sfit_verdict *verdict)
{
	int own = own_retries(verdict);

	return own >= 0 ? own : verdict->warn_only ? 0 : verdict->retry;
}

// NULL if it can.
static const char *why_it_cannot_run_again(const struct sfit_candidate *candidate)
{
	const struct sfit_job *job = &candidate->accepted.verdict->job;

	if (!candidate->script || !candidate->is_lone)
		return "only a batch job of one component and one cluster can run again";
	if (!sfit_job_amount(job, SFIT_REQUEUE, candidate->requeues_by_default))
		return "the job cannot run again without --requeue";
	if (sfit_wants_all_memory(job))
		return "the job has all of its nodes' memory already";
	return NULL;
}

// Such a step would not start in a smaller job, and the script might carry on without it.
static bool may_give_srun_memory(const char *script)
{
	if (strnlen(script, SCRIPT_BYTES_MAX) == SCRIPT_BYTES_MAX)
		return true;
	for (const char *line = strstr(script, "srun") ? script : NULL; line && *line;) {
		const char *end = strchrnul(line += strspn(line, " \t\n"), '\n');

		for (const char *at = line;
		     *line != '#' && (at = memmem(at, (size_t)(end - at), "--mem", 5)); at += 5)
			if (strchr("= \t", at[5]) || strncmp(at + 5, "-per-", 5) == 0)
				return true;
		line = end;
	}
	return false;
}

static double minutes_of(const struct sfit_comparison *comparison)
{
	return comparison->time.field == SFIT_NO_FIELD ? NAN : (double)comparison->time.value;
}

// Slurm judges a request only after the cut. So this sees to it that the job's own would have run,
// and that its owner may go back to that.
static bool can_be_restored(const struct sfit_candidate *candidate,
			    const struct sfit_comparison *comparison, const struct sfit_plan *plan,
			    double value)
{
	const struct sfit_accepted_job *accepted = &candidate->accepted;
	struct sfit_request request = *accepted->request;
	const char *hosts = sfit_job_word(&accepted->verdict->job, SFIT_NODELIST);
	struct sfit_room room = {
		.policy = accepted->policy,
		.request = &request,
		.size = {.option = plan->option,
			 .value = plan->asked,
			 .mem = (double)comparison->mem.amount * (double)comparison->nodes,
			 .cpus = (double)comparison->most_cpus,
			 .billing = NAN,
			 .nodes = (double)comparison->nodes,
			 .minutes = minutes_of(comparison)},
		.limits = SFIT_NO_ACCOUNT_LIMITS,
		.partition = sfit_cluster_partition(request.cluster, comparison->partition),
		.hosts = hosts,
		.may_move = !hosts};

	request.job = accepted->verdict->job;
	if (room.partition && candidate->find_limits)
		room.limits = candidate->find_limits(&room, candidate->context);
	return (candidate->has_run ||
		(sfit_slurm_allows(&room, plan->asked) && sfit_slurm_allows(&room, value))) &&
	       sfit_policy_allows(&room, value, plan->asked);
}

// Of several partitions, each has its own default.
static bool knows_request(const struct sfit_comparison *comparison)
{
	const struct sfit_job *job = &comparison->submission->verdict->job;
	const char *partitions = sfit_job_word(job, SFIT_PARTITION);

	return comparison->mem.field != SFIT_NO_FIELD && !comparison->has_cpus_for_memory &&
	       (job->has & SFIT_MEMORY_FAMILY || !partitions || !strchr(partitions, ','));
}

// A reservation may be over by then, and Slurm refuses some jobs an update of --mem-per-gpu.
static bool is_sure_of_rerun(const struct sfit_candidate *candidate, const struct sfit_plan *plan)
{
	return !candidate->may_get_no_rerun && plan->option != SFIT_PER_GPU_OPTION &&
	       !sfit_job_word(&candidate->accepted.verdict->job, SFIT_RESERVATION);
}

static void plan_cut(const struct sfit_candidate *candidate,
		     const struct sfit_comparison *comparison, struct sfit_plan *plan,
		     struct sfit_cut *cut, struct sfit_text *lines)
{
	const struct sfit_accepted_job *accepted = &candidate->accepted;
	const struct sfit_job *job = &accepted->verdict->job;
	bool can_learn = sfit_job_amount(job, SFIT_ARRAY_SIZE, 0) >= LEAST_TASKS_TO_LEARN &&
			 !sfit_job_amount(job, SFIT_EXCLUSIVE, 0);
	struct sfit_cut found;
	bool cuts_now = sfit_find_cut(accepted, candidate->past, &found);

	if (!(cuts_now || can_learn) || may_give_srun_memory(candidate->script) ||
	    !can_be_restored(candidate, comparison, plan,
			     cuts_now ? (double)found.value : fmax(plan->asked - 1, 1)))
		return;
	plan->may_be_cut = 1;
	if (cuts_now)
		*cut = found;
	if (!lines)
		return;
	if (cuts_now) {
		sfit_say_cut(accepted, cut, lines);
	} else {
		sfit_text_printf(
			lines,
			"later tasks get less memory if the first ones need less; one that "
			"then fails runs again with %s",
			sfit_say_memory(plan->option, plan->asked).text);
	}
	sfit_text_add(lines, "\n");
}

bool sfit_make_plan(const struct sfit_candidate *candidate, struct sfit_plan *plan,
		    struct sfit_cut *cut, struct sfit_text *lines)
{
	const struct sfit_accepted_job *accepted = &candidate->accepted;
	const char *obstacle = why_it_cannot_run_again(candidate);
	struct sfit_comparison comparison = {.submission = accepted};

	*cut = (struct sfit_cut){0};
	*plan = (struct sfit_plan){
		.option = NAN, .asked = NAN, .retries = sfit_retries_of(accepted->verdict)};
	if (obstacle) {
		if (lines && own_retries(accepted->verdict) > 0)
			sfit_text_printf(lines, "--sfit-retry has no effect: %s\n", obstacle);
		return false;
	}
	sfit_comparison_complete(&comparison);
	if (knows_request(&comparison)) {
		plan->option = comparison.mem.field - SFIT_MEM;
		plan->asked = (double)comparison.mem.value;
		if (sfit_sizing_of(accepted->verdict) == SFIT_SIZING_AUTO && *accepted->kind_name &&
		    is_sure_of_rerun(candidate, plan))
			plan_cut(candidate, &comparison, plan, cut, lines);
	}
	return plan->retries > 0 || plan->may_be_cut > 0;
}
