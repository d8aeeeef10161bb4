// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/sizing/planning.h"

#include "common/policy/cluster/cluster.h"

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

// NULL if the job can be requeued with another amount of memory.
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

// With several partitions, each has its own default for memory.
static bool knows_request(const struct sfit_comparison *comparison)
{
	const struct sfit_job *job = &comparison->job->verdict->job;
	const char *partitions = sfit_job_word(job, SFIT_PARTITION);

	return comparison->mem.field != SFIT_NO_FIELD && !comparison->has_cpus_for_memory &&
	       (job->has & SFIT_MEMORY_FAMILY || !partitions || !strchr(partitions, ','));
}

bool sfit_make_plan(const struct sfit_candidate *candidate, struct sfit_plan *plan,
		    struct sfit_text *lines)
{
	const struct sfit_verdict *verdict = candidate->accepted.verdict;
	const char *obstacle = why_it_cannot_run_again(candidate);

	if (obstacle && own_retries(verdict) > 0)
		sfit_text_printf(lines, "--sfit-retry has no effect: %s\n", obstacle);
	if (obstacle || !sfit_retries_of(verdict))
		return false;

	const struct sfit_comparison comparison =
		sfit_compare_with_history(&candidate->accepted, NULL);

	*plan = (struct sfit_plan){.option = NAN,
				   .asked = NAN,
				   .reserved = NAN,
				   .ceiling = NAN,
				   .retries = sfit_retries_of(verdict)};
	if (knows_request(&comparison)) {
		plan->option = comparison.mem.field - SFIT_MEM;
		plan->asked = (double)comparison.mem.value;
	}
	return true;
}

// Slurm checks its limits only against the lowered value. So this checks that the job's own request
// would have run, and that its owner may update the job back to that.
static const char *why_it_cannot_go_back(const struct sfit_candidate *candidate,
					 const struct sfit_comparison *comparison, double value)
{
	const struct sfit_accepted_job *accepted = &candidate->accepted;
	const struct sfit_resource *mem = &comparison->mem, *time = &comparison->time;
	const char *hosts = sfit_job_word(&accepted->verdict->job, SFIT_NODELIST);
	struct sfit_request request = *accepted->request;
	struct sfit_room room = {
		.policy = accepted->policy,
		.request = &request,
		.size = {.option = mem->field - SFIT_MEM,
			 .value = (double)mem->value,
			 .mem = (double)mem->amount * (double)comparison->nodes,
			 .cpus = (double)comparison->most_cpus,
			 .billing = NAN,
			 .nodes = (double)comparison->nodes,
			 .minutes = time->field == SFIT_NO_FIELD ? NAN : (double)time->value},
		.limits = SFIT_NO_ACCOUNT_LIMITS,
		.partition = sfit_cluster_partition(request.cluster, comparison->partition),
		.hosts = hosts,
		.may_move = !hosts};

	request.job = accepted->verdict->job;
	if (room.partition && candidate->find_limits)
		room.limits = candidate->find_limits(&room, candidate->context);
	if (!candidate->has_run &&
	    !(sfit_slurm_allows(&room, room.size.value) && sfit_slurm_allows(&room, value)))
		return "Slurm's limits may not let the job run with both amounts";
	if (!sfit_policy_allows(&room, value, room.size.value))
		return "the policy would not let the job go back to its request";
	return NULL;
}

const char *sfit_find_reservation(const struct sfit_candidate *candidate,
				  struct sfit_lowered *reservation)
{
	const struct sfit_accepted_job *accepted = &candidate->accepted;
	const struct sfit_comparison comparison =
		sfit_compare_with_history(accepted, candidate->past);
	struct sfit_request request = *accepted->request;
	const char *why_not = why_it_cannot_run_again(candidate);

	if (why_not)
		return why_not;
	if (!*accepted->kind_name)
		return "the job is of no kind";
	if (candidate->may_get_no_rerun || sfit_job_word(&accepted->verdict->job, SFIT_RESERVATION))
		return "--deadline, --reservation or slurm.conf may prevent a second attempt";
	if (comparison.mem.field == SFIT_MEM_PER_GPU)
		return "Slurm does not let every job update --mem-per-gpu";
	if ((why_not = sfit_estimate_lower(&comparison, &comparison.mem, &sfit_for_reservation,
					   reservation)))
		return why_not;
	if (!knows_request(&comparison))
		return "the job's default memory depends on its partition";
	sfit_fit_lower(accepted, &request, true, reservation);
	if (!reservation->value)
		return "the policy would refuse or change the job with less memory";
	return why_it_cannot_go_back(candidate, &comparison, (double)reservation->value);
}
