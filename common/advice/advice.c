// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/advice/advice.h"

#include <math.h>

#define TIGHT_SHARE 0.95
#define AFTER_RUNNING_OUT 2.0
#define LEAST_SHARE_GAINED 0.25
#define LEAST_MIB_GAINED 100 // on each node
#define LEAST_SECONDS_GAINED 600
#define STEADILY_BUSY 0.9

// What all the runs together call for, of one resource. fmax() passes over NAN, so a run that lacks
// a figure is left out.
struct demand {
	double used;	    // the most that one used
	double keep;	    // the largest request that cannot be shown to have been too much
	double exhausted;   // the largest request that was too little
	size_t proven;	    // how many completed, with a figure to trust
	double least, most; // that those required
};

static const struct demand no_demand = {NAN, NAN, NAN, 0, NAN, NAN};

static void add_proof(struct demand *demand, double required)
{
	if (isnan(required))
		return;
	demand->proven++;
	demand->least = fmin(demand->least, required);
	demand->most = fmax(demand->most, required);
}

// The run's memory request, and its need, as values of `option`.
static double mem_asked_as(const struct sfit_run *run, enum sfit_mem_option option)
{
	unsigned parts = option == SFIT_OPTION_MEM_PER_CPU   ? run->cpus
			 : option == SFIT_OPTION_MEM_PER_GPU ? run->gpus
							     : run->nodes;

	if (option == run->mem_option && run->mem_asked > 0)
		return run->mem_asked;
	return parts && run->mem_allocated > 0 ? run->mem_allocated / parts : NAN;
}

static double need_as(const struct sfit_run *run, enum sfit_mem_option option)
{
	if (!sfit_run_was_measured(run))
		return NAN;
	if (option == SFIT_OPTION_MEM)
		return run->most_need;
	return sfit_run_mem_share(run) * mem_asked_as(run, option);
}

static double required_as(const struct sfit_run *run, enum sfit_mem_option option)
{
	double required = sfit_run_required_mib(run);

	if (option == SFIT_OPTION_MEM)
		return required;
	return need_as(run, option) +
	       (required - run->most_need) / run->limit * mem_asked_as(run, option);
}

static void add_mem_demand(struct demand *demand, const struct sfit_run *run,
			   enum sfit_mem_option option)
{
	double asked = mem_asked_as(run, option);
	double need = need_as(run, option);

	demand->used = fmax(demand->used, need);
	if (sfit_run_lacked_memory(run))
		demand->exhausted = fmax(demand->exhausted, fmax(asked, need));
	else if (sfit_run_may_need_more(run))
		demand->keep = fmax(demand->keep, asked);
	else
		add_proof(demand, required_as(run, option));
}

// A steady load of one CPU takes as long on one CPU. A lower load may have come in parallel bursts,
// which would then run one after the other.
static double seconds_on_one_cpu(const struct sfit_run *run)
{
	if (sfit_run_cpus_busy(run) >= STEADILY_BUSY)
		return fmax(run->elapsed, run->cputime);
	return run->elapsed + run->cputime;
}

static void add_time_demand(struct demand *demand, const struct sfit_run *run, bool on_one_cpu)
{
	double limit = isfinite(run->time_limit) ? run->time_limit : NAN;
	double seconds = on_one_cpu ? seconds_on_one_cpu(run) : run->elapsed;

	demand->used = fmax(demand->used, seconds);
	if (run->outcome == SFIT_TIMED_OUT)
		demand->exhausted = fmax(demand->exhausted, fmax(limit, run->elapsed));
	else if (sfit_run_lacked_memory(run) || run->is_shell)
		demand->keep = fmax(demand->keep, run->time_limit);
	else if (run->outcome == SFIT_COMPLETED)
		add_proof(demand, seconds);
}

// `enough` serves every run; `asked` is what the last one had.
static enum sfit_fit judge(const struct demand *demand, double enough, double asked,
			   double least_gain)
{
	if (!isnan(demand->exhausted) && !(demand->exhausted * AFTER_RUNNING_OUT <= asked))
		return SFIT_TOO_LITTLE;
	if (demand->used > asked * TIGHT_SHARE || demand->keep > asked)
		return SFIT_TIGHT;
	if (!demand->proven || isnan(asked))
		return SFIT_FIT_UNKNOWN;
	if (asked - enough >= fmax(least_gain, asked * LEAST_SHARE_GAINED))
		return SFIT_TOO_MUCH;
	return SFIT_FITS;
}

static struct sfit_change change_to(enum sfit_fit fit, double amount)
{
	bool changes = fit >= SFIT_TOO_MUCH && isfinite(amount);

	return (struct sfit_change){.fit = fit, .amount = changes ? (uint64_t)ceil(amount) : 0};
}

static double enough_mib(const struct demand *demand, double parts_per_node, double margin)
{
	double enough = demand->keep;

	// The fixed part of the margin is for the node, not for each of its CPUs.
	if (!isnan(demand->used))
		enough = fmax(enough, sfit_mib_to_ask(demand->proven, demand->least,
						      fmax(demand->most, demand->used),
						      parts_per_node, margin));
	if (!isnan(demand->exhausted))
		enough = fmax(enough, sfit_mib_rounded_up(demand->exhausted * AFTER_RUNNING_OUT));
	return enough;
}

static struct sfit_change advise_mem(const struct sfit_run *const *runs, size_t count,
				     uint64_t new_cpus, double margin)
{
	const struct sfit_run *last = runs[count - 1];
	// On fewer CPUs the same memory is a larger --mem-per-cpu, so reckon by the node first.
	bool respread = new_cpus && last->mem_option == SFIT_OPTION_MEM_PER_CPU;
	enum sfit_mem_option option = respread ? SFIT_OPTION_MEM : last->mem_option;
	double asked = mem_asked_as(last, option);
	double parts_per_node = fmax(1, mem_asked_as(last, SFIT_OPTION_MEM) / asked);
	struct demand demand = no_demand;

	for (size_t i = 0; i < count; i++)
		add_mem_demand(&demand, runs[i], option);

	double enough = enough_mib(&demand, parts_per_node, margin);
	enum sfit_fit fit = judge(&demand, enough, asked, LEAST_MIB_GAINED / parts_per_node);

	if (sfit_run_lacked_memory(last))
		fit = SFIT_TOO_LITTLE;
	if (fit <= SFIT_TOO_MUCH && (last->whole_nodes || last->all_memory))
		fit = SFIT_FIT_UNKNOWN;
	if (last->all_memory)
		return (struct sfit_change){.fit = fit};

	struct sfit_change change = change_to(fit, enough);
	if (respread)
		change.amount = (uint64_t)ceil((change.amount ? enough : asked) / new_cpus);
	return change;
}

static struct sfit_change advise_time(const struct sfit_run *const *runs, size_t count,
				      bool on_one_cpu, double margin)
{
	struct demand demand = no_demand;

	for (size_t i = 0; i < count; i++)
		add_time_demand(&demand, runs[i], on_one_cpu);

	double minutes = fmax(demand.keep / 60, sfit_minutes_to_ask(demand.proven, demand.least,
								    demand.used, margin));
	if (!isnan(demand.exhausted))
		minutes = fmax(minutes,
			       sfit_minutes_rounded_up(demand.exhausted * AFTER_RUNNING_OUT));

	double asked = runs[count - 1]->time_limit;
	return change_to(judge(&demand, minutes * 60, asked, LEAST_SECONDS_GAINED), minutes);
}

// The number of tasks is the user's to choose, and --cpus-per-gpu cannot be seen in accounting.
static bool would_run_on_one_cpu(const struct sfit_run *run)
{
	return sfit_run_looks_serial(run) && sfit_run_was_measured(run) && run->single_task &&
	       !run->gpus && (run->mem_option != SFIT_OPTION_MEM_PER_CPU || run->mem_allocated > 0);
}

static struct sfit_change advise_cpus(const struct sfit_run *const *runs, size_t count)
{
	const struct sfit_run *last = runs[count - 1];
	bool known = false;
	bool wasted = true;
	bool serial = would_run_on_one_cpu(last);

	for (size_t i = 0; i < count; i++) {
		const struct sfit_run *run = runs[i];

		if (run->outcome == SFIT_TIMED_OUT || sfit_run_lacked_memory(run))
			serial = false;
		if (run->outcome != SFIT_COMPLETED || isnan(run->cpu_share) || run->silent_nodes ||
		    (run->whole_nodes && !run->idle_nodes))
			continue;
		known = true;
		wasted = wasted && sfit_run_wasted_cpus(run);
		serial = serial && (!sfit_run_was_measured(run) || would_run_on_one_cpu(run));
	}
	if (!known || !wasted)
		return (struct sfit_change){.fit = known ? SFIT_FITS : SFIT_FIT_UNKNOWN};

	// Sites differ on whether --mem-per-cpu counts a core's other threads. Naming them all
	// gives the same memory everywhere.
	unsigned cpus =
		last->mem_option == SFIT_OPTION_MEM_PER_CPU ? sfit_run_threads_per_core(last) : 1;
	return (struct sfit_change){.fit = SFIT_TOO_MUCH, .amount = serial ? cpus : 0};
}

struct sfit_advice sfit_advise(const struct sfit_run *const *runs, size_t count, bool keep_cpus,
			       double margin)
{
	const struct sfit_run *last = runs[count - 1];
	struct sfit_advice advice = {.cpus = advise_cpus(runs, count),
				     .mem_option = last->mem_option};

	for (size_t i = 0; i < count; i++) {
		advice.any_completed |= runs[i]->outcome == SFIT_COMPLETED;
		advice.runs +=
			runs[i]->outcome != SFIT_CUT_SHORT || sfit_run_lacked_memory(runs[i]);
	}
	if (keep_cpus)
		advice.cpus.amount = 0;
	advice.drops_nodes = advice.cpus.amount && last->nodes > 1;
	advice.mem = advise_mem(runs, count, advice.cpus.amount, margin);
	advice.time = advise_time(runs, count, advice.cpus.amount > 0, margin);
	return advice;
}
