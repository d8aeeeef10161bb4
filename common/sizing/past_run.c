// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/sizing/past_run.h"

#include "common/util/hash.h"

#include <string.h>

struct sfit_kind_key sfit_kind_key(uint32_t uid, const struct sfit_kind *kind)
{
	return (struct sfit_kind_key){sfit_hash(kind->name, strlen(kind->name)), uid};
}

static uint32_t whole(double amount)
{
	return amount > 0 && amount < UINT32_MAX ? (uint32_t)ceil(amount) : 0;
}

uint32_t sfit_setup_of(const char *partition, int64_t gpus)
{
	return (uint32_t)(sfit_hash(partition, strlen(partition)) + (uint64_t)gpus);
}

static unsigned flags_of(const struct sfit_run *run)
{
	unsigned flags = run->whole_nodes ? SFIT_PAST_WHOLE_NODES : 0;

	if (sfit_run_met_full_node(run))
		return flags | (sfit_run_was_evicted(run) ? SFIT_PAST_EVICTED : 0);
	if (sfit_run_lacked_memory(run) ||
	    (run->outcome == SFIT_TIMED_OUT && sfit_run_thrashed(run)))
		return flags | SFIT_PAST_LACKED_MEM | SFIT_PAST_KEEPS_TIME;
	if (run->outcome == SFIT_TIMED_OUT && !run->is_shell)
		flags |= SFIT_PAST_LACKED_TIME;
	if (run->outcome == SFIT_COMPLETED)
		flags |= SFIT_PAST_COMPLETED | (run->is_shell ? 0 : SFIT_PAST_PROVES_TIME);
	if (run->is_shell)
		flags |= SFIT_PAST_KEEPS_TIME;
	if (sfit_run_may_need_more(run))
		flags |= SFIT_PAST_KEEPS_MEM;
	else if (sfit_known(sfit_run_required_mib(run)))
		flags |= SFIT_PAST_PROVES_MEM;
	return flags;
}

struct sfit_past_run sfit_past_run_of(const struct sfit_run *run, const char *partition)
{
	unsigned nodes = run->nodes < 1 ? 1 : run->nodes > UINT16_MAX ? UINT16_MAX : run->nodes;
	// Not the request, which Slurm rewrites under MaxMemPerCPU and after a requeue.
	double mem = sfit_run_mem_granted(run) / nodes;
	double need = fmax(sfit_run_required_mib(run), run->most_need);
	double seconds = sfit_run_required_seconds(run);

	// Memory that goes by CPUs can be tightest on a node that has few of them.
	if (run->mem_option != SFIT_OPTION_MEM)
		need = fmax(need, sfit_run_mem_share(run) * mem);
	// Such a run shows a fault of its node, and nothing about its kind.
	if (sfit_run_had_node_oom(run))
		need = seconds = NAN;
	return (struct sfit_past_run){.mem = whole(mem),
				      .need = whole(need),
				      .named = whole(sfit_run_share_named(run) * mem - 1e-6),
				      .minutes = whole(run->time_limit / 60),
				      .seconds = whole(seconds),
				      .cpus = run->cpus,
				      .setup = sfit_setup_of(partition, run->gpus),
				      .nodes = (uint16_t)nodes,
				      .flags = (uint16_t)flags_of(run)};
}
