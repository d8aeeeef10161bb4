// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/sizing/advice.h"

#define AFTER_THRASHING 2.0
#define AFTER_HEAVY_THRASHING 4.0
#define HEAVY_REFAULTS 100 // times the limit
#define ABOUT_AS_MUCH 0.9
#define STEADILY_BUSY 0.9
#define ABOVE_SLURMS_FIGURE 1.2

struct history {
	const struct sfit_run *const *run;
	size_t count;
	const struct sfit_run *last;
	struct sfit_thresholds thresholds;
	struct sfit_demand node_mib,
		seconds; // to see whether a later run explains one that ran out
};

// The run's memory request as a value of `option`.
static double mem_asked_as(const struct sfit_run *run, enum sfit_mem_option option)
{
	unsigned parts = option == SFIT_OPTION_MEM_PER_CPU   ? run->cpus
			 : option == SFIT_OPTION_MEM_PER_GPU ? run->gpus
							     : run->nodes;

	if (option == run->mem_option && run->mem_asked > 0)
		return run->mem_asked;
	return parts && run->mem_allocated > 0 ? sfit_run_mem_granted(run) / parts : NAN;
}

// How many of the option's amounts make up a node's.
static double parts_of(const struct sfit_run *run, enum sfit_mem_option option)
{
	return fmax(1, mem_asked_as(run, SFIT_OPTION_MEM) / mem_asked_as(run, option));
}

static struct sfit_use node_use(const struct sfit_run *run)
{
	if (run->outcome == SFIT_RUNNING)
		return (struct sfit_use){sfit_run_lacked_memory(run) ? SFIT_RAN_OUT
								     : SFIT_MAY_NEED_ALL,
					 mem_asked_as(run, SFIT_OPTION_MEM), run->most_need, NAN};
	// Slurm's MaxRSS is too unreliable to advise from, but no advice goes below it.
	if (!sfit_run_was_measured(run) && !sfit_run_may_need_more(run) &&
	    sfit_known(run->most_need))
		return (struct sfit_use){
			SFIT_MAY_NEED_ALL,
			fmin(mem_asked_as(run, SFIT_OPTION_MEM),
			     sfit_round_up(SFIT_OF_MEMORY, run->most_need * ABOVE_SLURMS_FIGURE)),
			NAN, NAN};
	return (struct sfit_use){
		.finding = sfit_run_lacked_memory(run)	 ? SFIT_RAN_OUT
			   : sfit_run_may_need_more(run) ? SFIT_MAY_NEED_ALL
							 : SFIT_HAD_ENOUGH,
		.asked = mem_asked_as(run, SFIT_OPTION_MEM),
		.used = sfit_run_was_measured(run) ? run->most_need : NAN,
		.required = sfit_run_required_mib(run),
	};
}

// In values of `option`, for a job like the last. A run with another number of CPUs or GPUs goes by
// its whole node, since a program's memory seldom follows those.
static struct sfit_use mem_use(const struct sfit_run *run, enum sfit_mem_option option,
			       const struct sfit_run *last)
{
	const struct sfit_use node = node_use(run);
	const double parts = parts_of(last, option);
	// Slurm may spread the same request over other nodes each time.
	const bool is_same_request = run->cpus == last->cpus && run->gpus == last->gpus;

	if (option == SFIT_OPTION_MEM || (parts_of(run, option) != parts && !is_same_request))
		return (struct sfit_use){node.finding, node.asked / parts, node.used / parts,
					 node.required / parts};

	// Nodes may have had different numbers of CPUs, so the one nearest its limit counts.
	double asked = mem_asked_as(run, option);
	double used = isnan(node.used) ? NAN : sfit_run_mem_share(run) * asked;
	double part_kept = fmin(1, node.asked / mem_asked_as(run, SFIT_OPTION_MEM));

	return (struct sfit_use){node.finding, asked * part_kept, used,
				 used + (node.required - node.used) / run->limit * asked};
}

// A steady load of one CPU takes as long on one CPU. A lower load may have come in parallel bursts,
// which would then run one after the other.
static double seconds_on_one_cpu(const struct sfit_run *run)
{
	if (sfit_run_cpus_busy(run) >= STEADILY_BUSY)
		return fmax(run->elapsed, run->cputime);
	return run->elapsed + fmax(run->cputime, 0);
}

static struct sfit_use time_use(const struct sfit_run *run, bool on_one_cpu)
{
	const double seconds = sfit_run_required_seconds(run) +
			       (on_one_cpu ? seconds_on_one_cpu(run) - run->elapsed : 0);
	struct sfit_use use = {SFIT_USED_AT_LEAST, run->time_limit, seconds, seconds};

	// The time of a run that thrashed says nothing about a run with enough memory.
	if (sfit_run_thrashed(run)) {
		use.finding = SFIT_MAY_NEED_ALL;
		use.used = NAN;
	} else if (run->outcome == SFIT_TIMED_OUT) {
		use.finding = SFIT_RAN_OUT;
		use.asked = isfinite(use.asked) ? use.asked : NAN;
	} else if (sfit_run_lacked_memory(run) || run->is_shell || run->outcome == SFIT_RUNNING) {
		use.finding = SFIT_MAY_NEED_ALL;
	} else if (run->outcome == SFIT_COMPLETED) {
		use.finding = SFIT_HAD_ENOUGH;
	}
	return use;
}

// The run was stopped by a limit or by a full node, and another run shows how much is needed.
static bool is_explained(const struct history *history, const struct sfit_run *run)
{
	double mib = mem_asked_as(run, SFIT_OPTION_MEM);

	if (sfit_run_lacked_memory(run))
		return sfit_demand_explains(&history->node_mib, mib);
	if (sfit_run_met_full_node(run))
		return history->node_mib.most >= run->most_need * ABOUT_AS_MUCH;
	if (sfit_run_thrashed(run))
		return history->node_mib.heaviest.asked > mib && history->node_mib.most >= mib;
	return run->outcome == SFIT_TIMED_OUT &&
	       sfit_demand_explains(&history->seconds, run->time_limit);
}

// A running job has not yet gone beyond the runs that completed.
static bool is_on_known_ground(const struct history *history, const struct sfit_run *run,
			       enum sfit_resource_type type)
{
	if (run->outcome != SFIT_RUNNING || sfit_run_lacked_memory(run))
		return false;
	return type == SFIT_OF_TIME ? !(run->elapsed * ABOUT_AS_MUCH > history->seconds.most)
				    : !(run->most_need * ABOUT_AS_MUCH > history->node_mib.most);
}

// On fewer nodes than an earlier run a job may need more memory, and on fewer CPUs or GPUs more
// time. Such a run is not like the job.
static void add_use(struct sfit_demand *demand, struct sfit_use use, const struct history *history,
		    const struct sfit_run *run)
{
	const struct sfit_run *last = history->last;

	if (use.finding == SFIT_MAY_NEED_ALL &&
	    (is_explained(history, run) || is_on_known_ground(history, run, demand->type)))
		use.finding = SFIT_USED_AT_LEAST;
	sfit_demand_add(demand, use);
	demand->like_runs +=
		run->outcome == SFIT_COMPLETED &&
		(demand->type == SFIT_OF_TIME ? run->cpus <= last->cpus && run->gpus <= last->gpus
					      : run->nodes <= last->nodes);
}

// If an earlier run ran out, the amount is named even if the last request would do: that run may
// have come from a script that still has the old request.
static double amount_of(struct sfit_estimate estimate, double asked)
{
	if (estimate.fit >= SFIT_TOO_MUCH)
		return estimate.enough;
	return estimate.any_ran_out ? fmin(estimate.enough, asked) : NAN;
}

static struct sfit_change change_to(enum sfit_fit fit, double amount)
{
	return (struct sfit_change){.fit = fit,
				    .amount = isfinite(amount) ? (uint64_t)ceil(amount) : 0};
}

// No figure shows how much memory stops thrashing, unless a run did well with more.
static double mib_after_thrashing(const struct history *history, enum sfit_mem_option option)
{
	double mib = NAN, thrashed_at = NAN;

	for (size_t i = 0; i < history->count; i++) {
		const struct sfit_run *run = history->run[i];
		bool heavily = run->recorded.refault >= run->limit * HEAVY_REFAULTS;

		if (!sfit_run_thrashed(run))
			continue;

		double asked = mem_use(run, option, history->last).asked;
		thrashed_at = fmax(thrashed_at, asked);
		mib = fmax(mib, asked * (heavily ? AFTER_HEAVY_THRASHING : AFTER_THRASHING));
	}
	for (size_t i = 0; i < history->count && !isnan(mib); i++) {
		struct sfit_use use = mem_use(history->run[i], option, history->last);

		if (!isnan(use.required) && use.asked > thrashed_at)
			mib = fmin(mib, use.asked);
	}
	return mib;
}

// Raises an amount of `option` to what the runs' steps named. NAN if the request then stays.
static double above_named(const struct history *history, enum sfit_mem_option option, double amount,
			  double asked)
{
	double named = NAN;

	// A step may have named its memory for the node, or for each CPU.
	for (size_t i = 0; i < history->count; i++) {
		const struct sfit_run *run = history->run[i];
		const double by_node =
			mem_asked_as(run, SFIT_OPTION_MEM) / parts_of(history->last, option);

		named = fmax(named,
			     sfit_run_share_named(run) * fmax(by_node, mem_asked_as(run, option)));
	}
	named = ceil(named - 1e-6);
	return !(amount < named) ? amount : named < asked || amount > asked ? named : NAN;
}

static struct sfit_change advise_mem(const struct history *history, uint64_t new_cpus)
{
	const struct sfit_run *last = history->last;
	// On fewer CPUs the same memory is a larger --mem-per-cpu, so estimate for the node first.
	const bool is_respread = new_cpus && last->mem_option == SFIT_OPTION_MEM_PER_CPU;
	const enum sfit_mem_option option = is_respread ? SFIT_OPTION_MEM : last->mem_option;
	// If release 1.1 cut the job's limit, the advice is for the request in its script.
	const double asked = mem_asked_as(last, option) * fmax(sfit_run_share_asked(last), 1);
	struct sfit_demand demand = sfit_demand_for(SFIT_OF_MEMORY, asked, parts_of(last, option));

	for (size_t i = 0; i < history->count; i++)
		add_use(&demand, mem_use(history->run[i], option, last), history, history->run[i]);
	demand.at_least = mib_after_thrashing(history, option);

	struct sfit_estimate mib = sfit_estimate(&demand, &history->thresholds);

	if (sfit_run_lacked_memory(last) || sfit_run_thrashed(last))
		mib.fit = SFIT_TOO_LITTLE;
	if (mib.fit <= SFIT_TOO_MUCH && (last->whole_nodes || last->all_memory))
		return (struct sfit_change){.fit = SFIT_FIT_UNKNOWN};
	if (last->all_memory)
		return (struct sfit_change){.fit = mib.fit};

	double amount = above_named(history, option, amount_of(mib, asked), asked);
	// An OOM kill at a limit that release 1.1 cut does not show that the request was too low.
	if (sfit_run_was_cut(last) && mib.fit == SFIT_TOO_LITTLE && amount <= asked)
		amount = NAN;
	if (is_respread)
		amount = (isnan(amount) ? asked : amount) / (double)new_cpus;
	return change_to(mib.fit, amount);
}

static struct sfit_change advise_time(const struct history *history, bool on_one_cpu)
{
	struct sfit_demand demand = sfit_demand_for(SFIT_OF_TIME, history->last->time_limit, 1);

	for (size_t i = 0; i < history->count; i++)
		add_use(&demand, time_use(history->run[i], on_one_cpu), history, history->run[i]);

	const struct sfit_estimate seconds = sfit_estimate(&demand, &history->thresholds);

	return change_to(seconds.fit, amount_of(seconds, demand.asked) / 60);
}

static bool has_scratch_peak(const struct sfit_run *run)
{
	return run->outcome == SFIT_COMPLETED && sfit_known(run->recorded.scratch) &&
	       !run->need_is_floor && !(run->recorded.scratch_floor > 0);
}

// Slurm only chooses nodes by --tmp, so a tight request needs no change.
struct sfit_change sfit_advise_tmp(const struct sfit_run *const *runs, size_t count, double margin)
{
	const struct sfit_run *last = runs[count - 1];
	struct sfit_demand demand = sfit_demand_for(SFIT_OF_SCRATCH, last->recorded.tmp, 1);
	struct sfit_thresholds thresholds = sfit_for_report;
	bool may_be_more = !has_scratch_peak(last);

	if (!(demand.asked > 0) || !sfit_known(last->recorded.scratch))
		return (struct sfit_change){0};
	for (size_t i = 0; i < count; i++) {
		const double used = runs[i]->recorded.scratch;

		sfit_demand_add(&demand,
				(struct sfit_use){has_scratch_peak(runs[i]) ? SFIT_HAD_ENOUGH
									    : SFIT_USED_AT_LEAST,
						  NAN, used, used});
		may_be_more |= runs[i]->recorded.scratch_floor > 0;
	}
	demand.like_runs = demand.proven;
	thresholds.margin = margin;

	const struct sfit_estimate mib = sfit_estimate(&demand, &thresholds);

	if (demand.used > demand.asked)
		return change_to(SFIT_TOO_LITTLE, mib.enough);
	if (mib.fit == SFIT_TOO_MUCH && !may_be_more)
		return change_to(SFIT_TOO_MUCH, mib.enough);
	return (struct sfit_change){.fit = may_be_more ? SFIT_FIT_UNKNOWN : SFIT_FITS};
}

// With fewer tasks a job computes something else. --cpus-per-gpu cannot be seen in accounting.
static bool would_run_on_one_cpu(const struct sfit_run *run)
{
	return sfit_run_looks_serial(run) && run->recorded.tasks == 1 && run->single_task &&
	       !run->is_worker && !run->gpus &&
	       (run->mem_option != SFIT_OPTION_MEM_PER_CPU || run->mem_allocated > 0);
}

static struct sfit_change advise_cpus(const struct history *history)
{
	const struct sfit_run *last = history->last;
	bool known = false;
	bool wasted = true;
	bool serial = would_run_on_one_cpu(last);

	for (size_t i = 0; i < history->count; i++) {
		const struct sfit_run *run = history->run[i];

		// Slurm would not start a step that names more CPUs than its job has.
		serial = serial && !(run->recorded.step_cpus > sfit_run_threads_per_core(run));
		if (run->outcome == SFIT_TIMED_OUT || sfit_run_lacked_memory(run) ||
		    sfit_run_thrashed(run))
			serial = serial && is_explained(history, run);
		if (run->outcome != SFIT_COMPLETED || isnan(run->cpu_share) || run->silent_nodes ||
		    (run->whole_nodes && !run->idle_nodes))
			continue;
		serial = serial && (!sfit_run_was_measured(run) || sfit_run_had_one_thread(run));
		if (run->cpus == last->cpus) {
			known = true;
			wasted = wasted && sfit_run_wasted_cpus(run);
		}
	}
	if (!known || !wasted)
		return (struct sfit_change){.fit = known ? SFIT_FITS : SFIT_FIT_UNKNOWN};

	// Sites differ on whether --mem-per-cpu counts a core's other threads. Naming them all
	// gives the same memory everywhere.
	unsigned cpus =
		last->mem_option == SFIT_OPTION_MEM_PER_CPU ? sfit_run_threads_per_core(last) : 1;
	return (struct sfit_change){.fit = SFIT_TOO_MUCH, .amount = serial ? cpus : 0};
}

// Little use shows neither that the GPUs were needed, nor that fewer would do.
static struct sfit_change advise_gpus(const struct history *history)
{
	bool measured = false, always_spare = true, any_busy = false;

	for (size_t i = 0; i < history->count; i++) {
		const struct sfit_run *run = history->run[i];

		if (run->outcome != SFIT_COMPLETED || run->gpus != history->last->gpus ||
		    !(sfit_run_measured_all_gpus(run) || sfit_run_left_gpus_unused(run)))
			continue;
		measured = true;
		always_spare &= sfit_run_left_gpus_unused(run);
		any_busy |= !sfit_run_left_gpus_unused(run) && !sfit_run_hardly_used_gpus(run);
	}
	return (struct sfit_change){.fit = measured && always_spare ? SFIT_TOO_MUCH
					   : any_busy		    ? SFIT_FITS
								    : SFIT_FIT_UNKNOWN};
}

// Jobs fail for many reasons, so such a run changes no advice. It only gets a note.
static bool failed_with_less_memory(const struct history *history)
{
	double least_completed = NAN, least_failed = NAN;

	for (size_t i = 0; i < history->count; i++) {
		const struct sfit_run *run = history->run[i];
		double mib = mem_asked_as(run, SFIT_OPTION_MEM);

		if (run->outcome == SFIT_COMPLETED)
			least_completed = fmin(least_completed, mib);
		else if (!sfit_run_is_evidence(run) && !sfit_run_met_full_node(run))
			least_failed = fmin(least_failed, mib);
	}
	return least_failed < least_completed;
}

struct sfit_advice sfit_advise(const struct sfit_run *const *runs, size_t count, bool keep_cpus,
			       double margin)
{
	struct history history = {runs,
				  count,
				  runs[count - 1],
				  sfit_for_report,
				  sfit_demand_for(SFIT_OF_MEMORY, NAN, 1),
				  sfit_demand_for(SFIT_OF_TIME, NAN, 1)};
	struct sfit_advice advice = {.gpus = advise_gpus(&history),
				     .has_gpus = history.last->gpus > 0,
				     .mem_option = history.last->mem_option,
				     .failed_with_less = failed_with_less_memory(&history)};

	history.thresholds.margin = margin;
	for (size_t i = 0; i < count; i++) {
		sfit_demand_add(&history.node_mib, node_use(runs[i]));
		sfit_demand_add(&history.seconds, time_use(runs[i], false));
		advice.any_completed |= runs[i]->outcome == SFIT_COMPLETED;
		advice.runs += sfit_run_ended(runs[i]) && sfit_run_is_evidence(runs[i]);
	}
	advice.cpus = advise_cpus(&history);
	if (keep_cpus)
		advice.cpus.amount = 0;
	advice.drops_nodes = advice.cpus.amount && history.last->nodes > 1;
	advice.mem = advise_mem(&history, advice.cpus.amount);
	advice.time = advise_time(&history, advice.cpus.amount > 0);
	advice.tmp = sfit_advise_tmp(runs, count, margin);
	return advice;
}
