// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/sizing/advice.h"

#include "common/sizing/demand.h"
#include "common/sizing/disk.h"

#include <math.h>

#define TIGHT_SHARE 0.95
#define AFTER_RUNNING_OUT 2.0
#define AFTER_HEAVY_THRASHING 4.0
#define HEAVY_REFAULTS 100 // times the limit
#define LEAST_SHARE_GAINED 0.25
#define LEAST_MIB_GAINED 100 // on each node
#define LEAST_SECONDS_GAINED 600
#define STEADILY_BUSY 0.9
#define ABOVE_SLURMS_FIGURE 1.2

// The runs, and how far those that lacked one resource are understood. One that is not may have
// been a larger case than any that completed, so it stands in the way of every cut.
struct history {
	const struct sfit_run *const *run;
	size_t count;
	const struct sfit_run *last;
	struct sfit_demand node_mib, seconds;
};

// The run's memory request as a value of `option`.
static double mem_asked_as(const struct sfit_run *run, enum sfit_mem_option option)
{
	unsigned parts = option == SFIT_OPTION_MEM_PER_CPU   ? run->cpus
			 : option == SFIT_OPTION_MEM_PER_GPU ? run->gpus
							     : run->nodes;

	if (option == run->mem_option && run->mem_asked > 0)
		return run->mem_asked;
	return parts && run->mem_allocated > 0 ? run->mem_allocated / parts : NAN;
}

// How many of the option's amounts make up a node's.
static double parts_of(const struct sfit_run *run, enum sfit_mem_option option)
{
	return fmax(1, mem_asked_as(run, SFIT_OPTION_MEM) / mem_asked_as(run, option));
}

static struct sfit_sign node_sign(const struct sfit_run *run)
{
	// Slurm's own figure is no ground for more or for less, but no cut goes below it.
	if (!sfit_run_was_measured(run) && !sfit_run_may_need_more(run) &&
	    sfit_known(run->most_need))
		return (struct sfit_sign){
			SFIT_SHOWS_DOUBT,
			fmin(mem_asked_as(run, SFIT_OPTION_MEM),
			     (double)sfit_mib_rounded_up(run->most_need * ABOVE_SLURMS_FIGURE)),
			NAN, NAN};
	return (struct sfit_sign){
		.shows = sfit_run_lacked_memory(run)   ? SFIT_SHOWS_TOO_LITTLE
			 : sfit_run_may_need_more(run) ? SFIT_SHOWS_DOUBT
						       : SFIT_SHOWS_ENOUGH,
		.asked = mem_asked_as(run, SFIT_OPTION_MEM),
		.used = sfit_run_was_measured(run) ? run->most_need : NAN,
		.required = sfit_run_required_mib(run),
	};
}

// In values of `option`, for a job like the last. A run with another number of CPUs or GPUs goes by
// its whole node, since a program's memory seldom follows those.
static struct sfit_sign mem_sign(const struct sfit_run *run, enum sfit_mem_option option,
				 const struct sfit_run *last)
{
	const struct sfit_sign node = node_sign(run);
	const double parts = parts_of(last, option);
	// Slurm may spread the same request over other nodes each time.
	const bool is_same_request = run->cpus == last->cpus && run->gpus == last->gpus;

	if (option == SFIT_OPTION_MEM || (parts_of(run, option) != parts && !is_same_request))
		return (struct sfit_sign){node.shows, node.asked / parts, node.used / parts,
					  node.required / parts};

	// Nodes may have had different numbers of CPUs, so the one nearest its limit counts.
	double asked = mem_asked_as(run, option);
	double used = isnan(node.used) ? NAN : sfit_run_mem_share(run) * asked;
	double part_kept = fmin(1, node.asked / mem_asked_as(run, SFIT_OPTION_MEM));

	return (struct sfit_sign){node.shows, asked * part_kept, used,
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

static struct sfit_sign time_sign(const struct sfit_run *run, bool on_one_cpu)
{
	double seconds = on_one_cpu ? seconds_on_one_cpu(run) : run->elapsed;
	struct sfit_sign sign = {SFIT_SHOWS_A_FLOOR, run->time_limit, seconds, seconds};

	// How long a run took for lack of memory says nothing of one that has enough.
	if (sfit_run_thrashed(run)) {
		sign.shows = SFIT_SHOWS_DOUBT;
		sign.used = NAN;
	} else if (run->outcome == SFIT_TIMED_OUT) {
		sign.shows = SFIT_SHOWS_TOO_LITTLE;
		sign.asked = isfinite(sign.asked) ? sign.asked : NAN;
	} else if (sfit_run_lacked_memory(run) || run->is_shell) {
		sign.shows = SFIT_SHOWS_DOUBT;
	} else if (run->outcome == SFIT_COMPLETED) {
		sign.shows = SFIT_SHOWS_ENOUGH;
	}
	return sign;
}

static struct history history_of(const struct sfit_run *const *runs, size_t count)
{
	struct history history = {runs, count, runs[count - 1], sfit_no_demand(), sfit_no_demand()};

	for (size_t i = 0; i < count; i++) {
		sfit_demand_add(&history.node_mib, node_sign(runs[i]));
		sfit_demand_add(&history.seconds, time_sign(runs[i], false));
	}
	return history;
}

// It ran out of something, and a run that had more shows how much it takes.
static bool was_outgrown(const struct history *history, const struct sfit_run *run)
{
	double mib = mem_asked_as(run, SFIT_OPTION_MEM);

	if (sfit_run_lacked_memory(run))
		return sfit_demand_explains(&history->node_mib, mib);
	if (sfit_run_thrashed(run))
		return history->node_mib.heaviest.asked > mib && history->node_mib.most >= mib;
	return run->outcome == SFIT_TIMED_OUT &&
	       sfit_demand_explains(&history->seconds, run->time_limit);
}

static void add_sign(struct sfit_demand *demand, struct sfit_sign sign,
		     const struct history *history, const struct sfit_run *run)
{
	if (sign.shows == SFIT_SHOWS_DOUBT && was_outgrown(history, run))
		sign.shows = SFIT_SHOWS_A_FLOOR;
	sfit_demand_add(demand, sign);
}

// On fewer nodes than any run that completed a job may need more memory, and on fewer CPUs or GPUs
// more time.
static bool has_completed_on_as_few(const struct history *history, bool for_time)
{
	const struct sfit_run *last = history->last;

	for (size_t i = 0; i < history->count; i++) {
		const struct sfit_run *run = history->run[i];

		if (run->outcome == SFIT_COMPLETED &&
		    (for_time ? run->cpus <= last->cpus && run->gpus <= last->gpus
			      : run->nodes <= last->nodes))
			return true;
	}
	return false;
}

// Amounts of one resource, for the last run's request.
struct reckoning {
	double asked;
	double cure;   // the least that is likely to do for the runs that had too little
	double enough; // for every run
	double least_gain;
};

static double cure_for(const struct sfit_demand *demand)
{
	return sfit_demand_explains(demand, demand->exhausted)
		       ? nextafter(demand->exhausted, INFINITY)
		       : demand->exhausted * AFTER_RUNNING_OUT;
}

// Doubt stops a cut, but is no reason to ask for more.
static double kept(const struct sfit_demand *demand, double asked)
{
	return demand->keep > asked ? asked : demand->keep;
}

static enum sfit_fit judge(const struct sfit_demand *demand, struct reckoning amounts)
{
	if (!isnan(amounts.cure) && !(amounts.cure <= amounts.asked))
		return SFIT_TOO_LITTLE;
	if (demand->used > amounts.asked * TIGHT_SHARE)
		return SFIT_TIGHT;
	if (!demand->proven || isnan(amounts.asked))
		return SFIT_FIT_UNKNOWN;
	if (amounts.asked - amounts.enough >=
	    fmax(amounts.least_gain, amounts.asked * LEAST_SHARE_GAINED))
		return SFIT_TOO_MUCH;
	return SFIT_FITS;
}

// Where some run had too little, the amount is named even if the last request would do: the others
// may have come from a script that still has the old one.
static double amount_for(enum sfit_fit fit, struct reckoning amounts)
{
	if (fit >= SFIT_TOO_MUCH)
		return amounts.enough;
	return isnan(amounts.cure) ? NAN : fmin(amounts.enough, amounts.asked);
}

static struct sfit_change change_to(enum sfit_fit fit, double amount)
{
	return (struct sfit_change){.fit = fit,
				    .amount = isfinite(amount) ? (uint64_t)ceil(amount) : 0};
}

// No figure shows how much would have been room enough, unless a run has had that.
static double cure_for_thrashing(const struct history *history, enum sfit_mem_option option)
{
	double cure = NAN, cramped = NAN;

	for (size_t i = 0; i < history->count; i++) {
		const struct sfit_run *run = history->run[i];
		bool heavily = run->recorded.refault >= run->limit * HEAVY_REFAULTS;

		if (!sfit_run_thrashed(run))
			continue;

		double asked = mem_sign(run, option, history->last).asked;
		cramped = fmax(cramped, asked);
		cure = fmax(cure, asked * (heavily ? AFTER_HEAVY_THRASHING : AFTER_RUNNING_OUT));
	}
	for (size_t i = 0; i < history->count && !isnan(cure); i++) {
		struct sfit_sign sign = mem_sign(history->run[i], option, history->last);

		if (!isnan(sign.required) && sign.asked > cramped)
			cure = fmin(cure, sign.asked);
	}
	return cure;
}

static struct sfit_change advise_mem(const struct history *history, uint64_t new_cpus,
				     double margin)
{
	const struct sfit_run *last = history->last;
	// On fewer CPUs the same memory is a larger --mem-per-cpu, so reckon by the node first.
	bool respread = new_cpus && last->mem_option == SFIT_OPTION_MEM_PER_CPU;
	enum sfit_mem_option option = respread ? SFIT_OPTION_MEM : last->mem_option;
	// The script of a job that was cut still has its own request, which is what to advise on.
	struct reckoning mib = {.asked = mem_asked_as(last, option) *
					 fmax(sfit_run_share_asked(last), 1)};
	// The fixed part of the margin is for the node, not for each of its CPUs.
	double parts = parts_of(last, option);
	struct sfit_demand demand = sfit_no_demand();

	for (size_t i = 0; i < history->count; i++)
		add_sign(&demand, mem_sign(history->run[i], option, history->last), history,
			 history->run[i]);

	double most = fmax(demand.most, demand.used);
	mib.least_gain = LEAST_MIB_GAINED / parts;
	mib.cure = fmax(cure_for(&demand), cure_for_thrashing(history, option));
	mib.enough = kept(&demand, mib.asked);
	if (!isnan(most))
		mib.enough = fmax(mib.enough, (double)sfit_mib_to_ask(demand.proven, demand.least,
								      most, parts, margin));
	if (!isnan(mib.cure))
		mib.enough = fmax(mib.enough, (double)sfit_mib_rounded_up(ceil(mib.cure)));

	enum sfit_fit fit = judge(&demand, mib);
	if (fit == SFIT_TOO_MUCH && !has_completed_on_as_few(history, false))
		fit = SFIT_FIT_UNKNOWN;
	if (sfit_run_lacked_memory(last) || sfit_run_thrashed(last))
		fit = SFIT_TOO_LITTLE;
	if (fit <= SFIT_TOO_MUCH && (last->whole_nodes || last->all_memory))
		return (struct sfit_change){.fit = SFIT_FIT_UNKNOWN};
	if (last->all_memory)
		return (struct sfit_change){.fit = fit};

	double amount = amount_for(fit, mib);
	// That a cut was too deep says nothing against the request.
	if (sfit_run_was_cut(last) && fit == SFIT_TOO_LITTLE && amount <= mib.asked)
		amount = NAN;
	if (respread)
		amount = (isnan(amount) ? mib.asked : amount) / (double)new_cpus;
	return change_to(fit, amount);
}

static struct sfit_change advise_time(const struct history *history, bool on_one_cpu, double margin)
{
	struct reckoning seconds = {.asked = history->last->time_limit,
				    .least_gain = LEAST_SECONDS_GAINED};
	struct sfit_demand demand = sfit_no_demand();

	for (size_t i = 0; i < history->count; i++)
		add_sign(&demand, time_sign(history->run[i], on_one_cpu), history, history->run[i]);

	seconds.cure = cure_for(&demand);
	seconds.enough = fmax(kept(&demand, seconds.asked),
			      60.0 * (double)sfit_minutes_to_ask(demand.proven, demand.least,
								 demand.used, margin));
	if (!isnan(seconds.cure))
		seconds.enough = fmax(seconds.enough,
				      60.0 * (double)sfit_minutes_rounded_up(ceil(seconds.cure)));

	enum sfit_fit fit = judge(&demand, seconds);
	if (fit == SFIT_TOO_MUCH && !has_completed_on_as_few(history, true))
		fit = SFIT_FIT_UNKNOWN;
	return change_to(fit, amount_for(fit, seconds) / 60);
}

// With fewer tasks a job computes something else. --cpus-per-gpu cannot be seen in accounting.
static bool would_run_on_one_cpu(const struct sfit_run *run)
{
	return sfit_run_looks_serial(run) && run->recorded.tasks == 1 && run->single_task &&
	       !run->gpus && (run->mem_option != SFIT_OPTION_MEM_PER_CPU || run->mem_allocated > 0);
}

static struct sfit_change advise_cpus(const struct history *history)
{
	const struct sfit_run *last = history->last;
	bool known = false;
	bool wasted = true;
	bool serial = would_run_on_one_cpu(last);

	for (size_t i = 0; i < history->count; i++) {
		const struct sfit_run *run = history->run[i];

		if (run->outcome == SFIT_TIMED_OUT || sfit_run_lacked_memory(run) ||
		    sfit_run_thrashed(run))
			serial = serial && was_outgrown(history, run);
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

// Such a run is no evidence, since jobs fail for many reasons. But it is worth a word.
static bool failed_with_less_memory(const struct history *history)
{
	double least_completed = NAN, least_failed = NAN;

	for (size_t i = 0; i < history->count; i++) {
		const struct sfit_run *run = history->run[i];
		double mib = mem_asked_as(run, SFIT_OPTION_MEM);

		if (run->outcome == SFIT_COMPLETED)
			least_completed = fmin(least_completed, mib);
		else if (!sfit_run_is_evidence(run))
			least_failed = fmin(least_failed, mib);
	}
	return least_failed < least_completed;
}

struct sfit_advice sfit_advise(const struct sfit_run *const *runs, size_t count, bool keep_cpus,
			       double margin)
{
	const struct history history = history_of(runs, count);
	struct sfit_advice advice = {.cpus = advise_cpus(&history),
				     .gpus = advise_gpus(&history),
				     .has_gpus = history.last->gpus > 0,
				     .mem_option = history.last->mem_option,
				     .failed_with_less = failed_with_less_memory(&history)};

	for (size_t i = 0; i < count; i++) {
		advice.any_completed |= runs[i]->outcome == SFIT_COMPLETED;
		advice.runs += sfit_run_is_evidence(runs[i]);
	}
	if (keep_cpus)
		advice.cpus.amount = 0;
	advice.drops_nodes = advice.cpus.amount && history.last->nodes > 1;
	advice.mem = advise_mem(&history, advice.cpus.amount, margin);
	advice.time = advise_time(&history, advice.cpus.amount > 0, margin);
	advice.tmp = sfit_advise_tmp(runs, count, margin);
	return advice;
}
