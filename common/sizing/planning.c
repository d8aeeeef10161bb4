// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/sizing/planning.h"

#include "common/policy/job/pattern.h"
#include "common/sizing/lenders.h"

#include <stdio.h>
#include <string.h>

// Slurm starts each step within the reservation, before the node raises the step's limit.
#define LEAST_MIB_PER_NODE 64
#define LEAST_MIB_PER_CPU 8

#define PARTITIONS_MAX 16     // of one job; bounds the time that the checks take
#define CEILING_EFFORT 500000 // about nanoseconds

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
	if (candidate->is_from_batchtools)
		return "batchtools deletes its job file, so the job cannot run again";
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

// The room of the job at its request, in that partition. The room points to `request`.
static struct sfit_room room_in(const char *partition, const struct sfit_candidate *candidate,
				const struct sfit_comparison *comparison,
				struct sfit_request *request)
{
	const struct sfit_accepted_job *accepted = &candidate->accepted;
	const struct sfit_cluster *cluster = accepted->request->cluster;
	const struct sfit_resource *mem = &comparison->mem, *time = &comparison->time;
	const char *hosts = sfit_job_word(&accepted->verdict->job, SFIT_NODELIST);
	struct sfit_room room = {
		.policy = accepted->policy,
		.request = request,
		.size = {.option = mem->field - SFIT_MEM,
			 .value = (double)mem->value,
			 .mem = (double)mem->amount * (double)comparison->nodes,
			 .cpus = (double)comparison->most_cpus,
			 .billing = NAN,
			 .nodes = (double)comparison->nodes,
			 .minutes = time->field == SFIT_NO_FIELD ? NAN : (double)time->value},
		.limits = SFIT_NO_ACCOUNT_LIMITS,
		.partition = sfit_cluster_partition(cluster,
						    sfit_cluster_destination(cluster, partition)),
		.hosts = hosts,
		.may_move = !hosts};

	*request = *accepted->request;
	request->job = accepted->verdict->job;
	if (candidate->find_limits)
		room.limits = candidate->find_limits(&room, candidate->context);
	return room;
}

static const char *why_nodes_cannot_lend(const struct sfit_candidate *candidate,
					 const struct sfit_room *room)
{
	const char *why_not = sfit_why_partition_cannot_lend(room->partition);

	if (why_not)
		return why_not;

	const int64_t smallest = candidate->smallest_lender(room->request->cluster, room->partition,
							    candidate->context);

	if (!smallest)
		return "not every usable node of the job's partitions lends memory";
	if ((double)smallest < room->size.mem)
		return "the job could get a node that is too small for its request";
	return NULL;
}

static bool gives_one_node(const struct sfit_live_partition *partition)
{
	return partition && (partition->max_nodes == 1 ||
			     (!partition->has_unknown_nodes &&
			      sfit_hardware_extent(&partition->hardware, NULL).count == 1));
}

// Slurm checks its limits only against the lowered value. So this checks that the job's own request
// would have run, and that the job can be put back to that.
static const char *why_not_in(const char *partition, const struct sfit_candidate *candidate,
			      const struct sfit_comparison *comparison, double value)
{
	struct sfit_request request;
	const struct sfit_room room = room_in(partition, candidate, comparison, &request);
	const char *why_not;

	if (comparison->range.high != 1 && !gives_one_node(room.partition))
		return "the job may get more than one node; add --nodes=1";
	if (candidate->smallest_lender && (why_not = why_nodes_cannot_lend(candidate, &room)))
		return why_not;
	if (!candidate->has_run &&
	    !(sfit_slurm_allows(&room, room.size.value) && sfit_slurm_allows(&room, value)))
		return "Slurm's limits may not let the job run with both amounts";
	return NULL;
}

static const char *why_not_in_some_partition(const struct sfit_candidate *candidate,
					     const struct sfit_comparison *comparison, double value)
{
	const char *list = sfit_job_word(&candidate->accepted.verdict->job, SFIT_PARTITION);
	const char *why_not = NULL, *item;
	size_t length, count = 0;

	while (!why_not && list && (item = sfit_next_item(&list, &length))) {
		char name[256];

		if (++count > PARTITIONS_MAX)
			return "the job names too many partitions";
		snprintf(name, sizeof(name), "%.*s", (int)length, item);
		why_not = why_not_in(name, candidate, comparison, value);
	}
	return count ? why_not : why_not_in(comparison->partition, candidate, comparison, value);
}

static const char *why_request_rules_it_out(const struct sfit_candidate *candidate,
					    const struct sfit_comparison *comparison)
{
	const char *why_not = why_it_cannot_run_again(candidate);

	if (why_not)
		return why_not;
	if (!*candidate->accepted.kind_name)
		return "the job is of no kind";
	if (candidate->has_deadline ||
	    sfit_job_word(&candidate->accepted.verdict->job, SFIT_RESERVATION))
		return "--deadline or --reservation may prevent a second attempt";
	if (candidate->has_mem_update)
		return "--mem-update would set the job's limit by the reservation";
	if (comparison->mem.field == SFIT_MEM_PER_GPU)
		return "Slurm does not let every job update --mem-per-gpu";
	if (comparison->range.low > 1)
		return "the job has more than one node";
	return NULL;
}

static int64_t least_reservation(const struct sfit_comparison *comparison)
{
	const int64_t for_node = (int64_t)ceil(LEAST_MIB_PER_NODE / comparison->mem.parts);

	return sfit_larger(for_node, comparison->mem.field == SFIT_MEM_PER_CPU
					     ? LEAST_MIB_PER_CPU
					     : LEAST_MIB_PER_CPU * comparison->most_cpus);
}

const char *sfit_find_reservation(const struct sfit_candidate *candidate,
				  struct sfit_lowered *reservation)
{
	const struct sfit_accepted_job *accepted = &candidate->accepted;
	const struct sfit_comparison comparison =
		sfit_compare_with_history(accepted, candidate->past);
	struct sfit_request request = *accepted->request;
	const char *why_not;

	if ((why_not = candidate->why_site_cannot_lend) ||
	    (why_not = why_request_rules_it_out(candidate, &comparison)) ||
	    (why_not = sfit_estimate_lower(&comparison, &comparison.mem, &sfit_for_reservation,
					   reservation)))
		return why_not;
	if (!knows_request(&comparison))
		return "the job's default memory depends on its partition";
	reservation->value = sfit_larger(reservation->value, least_reservation(&comparison));
	if (reservation->value > reservation->highest_worthwhile)
		return "the job asks for little memory already";
	sfit_fit_lower(accepted, &request, true, reservation);
	if (!reservation->value)
		return "the policy would refuse or change the job with less memory";
	return why_not_in_some_partition(candidate, &comparison, (double)reservation->value);
}

static double find_ceiling(const struct sfit_candidate *candidate,
			   const struct sfit_comparison *comparison, int retries)
{
	const int64_t trials = CEILING_EFFORT / sfit_larger(candidate->accepted.verdict->effort, 1);
	struct sfit_request request;
	const struct sfit_room room =
		room_in(comparison->partition, candidate, comparison, &request);

	return room.partition ? sfit_most_allowed(&room, ldexp(room.size.value, retries),
						  sfit_larger(trials, 1))
			      : NAN;
}

static void say_lowered(const struct sfit_planning *planning, struct sfit_text *lines)
{
	const struct sfit_lowered *reservation = &planning->reservation;

	sfit_text_printf(lines,
			 "reserving %s, going by %s; the job's limit is still %s. If it uses more "
			 "than is reserved and its node runs short, it is requeued with all %s "
			 "reserved\n",
			 sfit_say_memory(planning->plan.option, planning->plan.reserved).text,
			 sfit_say_count(reservation->runs, "earlier run").text,
			 sfit_format_size(reservation->asked).text,
			 sfit_format_size(reservation->asked).text);
}

bool sfit_make_plan(const struct sfit_candidate *candidate, struct sfit_planning *planning,
		    struct sfit_text *lines)
{
	const struct sfit_verdict *verdict = candidate->accepted.verdict;
	const char *obstacle = why_it_cannot_run_again(candidate);
	const int retries = obstacle ? 0 : sfit_retries_of(verdict);
	struct sfit_plan *plan = &planning->plan;

	*planning = (struct sfit_planning){.plan = {.option = NAN,
						    .asked = NAN,
						    .reserved = NAN,
						    .retries = retries,
						    .ceiling = NAN,
						    .shrinks = candidate->has_mem_update}};
	if (obstacle && own_retries(verdict) > 0)
		sfit_text_printf(lines, "--sfit-retry has no effect: %s\n", obstacle);
	if (sfit_sizing_of(verdict) == SFIT_SIZING_AUTO &&
	    (planning->why_not_lowered = sfit_find_reservation(candidate, &planning->reservation)))
		planning->reservation.value = 0;
	if (!retries && !planning->reservation.value)
		return false;

	const struct sfit_comparison comparison =
		sfit_compare_with_history(&candidate->accepted, NULL);

	if (!knows_request(&comparison))
		return true;
	plan->option = comparison.mem.field - SFIT_MEM;
	plan->asked = (double)comparison.mem.value;
	if (retries)
		plan->ceiling = find_ceiling(candidate, &comparison, retries);
	if (planning->reservation.value) {
		plan->reserved = (double)planning->reservation.value;
		say_lowered(planning, lines);
	}
	return true;
}
