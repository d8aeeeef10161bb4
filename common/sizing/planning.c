// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/sizing/planning.h"

#include "common/sizing/comparison.h"
#include "common/policy/cluster/cluster.h"

#include <math.h>
#include <string.h>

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

	if (!candidate->is_batch || !candidate->is_lone)
		return "only a batch job of one component and one cluster can run again";
	if (!sfit_job_amount(job, SFIT_REQUEUE, candidate->requeues_by_default))
		return "the job cannot run again without --requeue";
	if (sfit_wants_all_memory(job))
		return "the job has all of its nodes' memory already";
	return NULL;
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
	return !candidate->may_get_no_rerun && plan->option != SFIT_OPTION_MEM_PER_GPU &&
	       !sfit_job_word(&candidate->accepted.verdict->job, SFIT_RESERVATION);
}

static struct sfit_plan request_of(const struct sfit_comparison *comparison)
{
	if (!knows_request(comparison))
		return (struct sfit_plan){.option = NAN, .asked = NAN};
	return (struct sfit_plan){.option = comparison->mem.field - SFIT_MEM,
				  .asked = (double)comparison->mem.value};
}

bool sfit_make_plan(const struct sfit_candidate *candidate, struct sfit_plan *plan,
		    struct sfit_text *lines)
{
	const struct sfit_verdict *verdict = candidate->accepted.verdict;
	const char *obstacle = why_it_cannot_run_again(candidate);
	struct sfit_comparison comparison = {.submission = &candidate->accepted};

	if (obstacle && own_retries(verdict) > 0)
		sfit_text_printf(lines, "--sfit-retry has no effect: %s\n", obstacle);
	if (obstacle || !sfit_retries_of(verdict))
		return false;
	sfit_comparison_complete(&comparison);
	*plan = request_of(&comparison);
	plan->retries = sfit_retries_of(verdict);
	return true;
}

bool sfit_find_reservation(const struct sfit_candidate *candidate, struct sfit_cut *cut)
{
	struct sfit_comparison comparison = {.submission = &candidate->accepted};

	if (why_it_cannot_run_again(candidate) || !*candidate->accepted.kind_name)
		return false;
	sfit_comparison_complete(&comparison);

	const struct sfit_plan plan = request_of(&comparison);

	return plan.asked > 0 && is_sure_of_rerun(candidate, &plan) &&
	       sfit_find_cut(&candidate->accepted, candidate->past, cut) &&
	       can_be_restored(candidate, &comparison, &plan, (double)cut->value);
}
