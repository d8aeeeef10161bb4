// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/sizing/fit.h"

#include <string.h>

#define CPU_FIELDS                                                                                 \
	(SFIT_TASK_FAMILY | SFIT_BIT(SFIT_NODES) | SFIT_BIT(SFIT_CPUS) |                           \
	 SFIT_BIT(SFIT_CPUS_PER_NODE))
#define A_YEAR_OF_MINUTES (365 * 24 * 60)

// The value between the two that has the most trailing zero bits; or 0. Bisecting at these values
// also finds the whole GiB that a policy with `multiple` requires.
static int64_t roundest_between(int64_t a, int64_t b)
{
	const int64_t low = a < b ? a : b;
	int64_t value = (a < b ? b : a) - 1;

	while (value > low && (value & (value - 1)) > low)
		value &= value - 1;
	return value > low ? value : 0;
}

int64_t sfit_nearest_passing(int64_t wanted, int64_t bound, int64_t most_trials,
			     bool (*passes)(int64_t value, void *context), void *context)
{
	int64_t failed = wanted, passed = 0;

	if (!wanted || passes(wanted, context))
		return wanted;
	for (int64_t value; --most_trials > 0 && (value = roundest_between(failed, bound));)
		if (passes(value, context))
			bound = passed = value;
		else
			failed = value;
	return passed;
}

struct trial {
	const struct sfit_policy *policy;
	struct sfit_request request;
	// Accounting keeps only part of a request, so even the job as it ran may be refused.
	const struct sfit_verdict *as_run;
};

static bool was_said(const struct sfit_verdict *verdict, const struct sfit_message *message)
{
	for (const struct sfit_message *said = verdict->messages; said; said = said->next) {
		if (said->field == message->field && strcmp(said->code, message->code) == 0 &&
		    (!said->origin || !message->origin ||
		     strcmp(said->origin, message->origin) == 0))
			return true;
	}
	return false;
}

// Whether the policy leaves these fields as they are, and raises no new objection.
static bool is_accepted(const struct trial *trial, uint64_t fields)
{
	struct sfit_verdict verdict;

	sfit_decide(trial->policy, &trial->request, &verdict);

	bool ok = !(verdict.changed & fields & trial->request.job.has);
	for (const struct sfit_message *said = verdict.messages; ok && said; said = said->next) {
		if (said->severity == SFIT_REFUSAL)
			ok = !(SFIT_BIT(said->field) & fields) && was_said(trial->as_run, said);
	}
	sfit_verdict_free(&verdict);
	return ok;
}

// The next figure up or down that is round in decimal, in binary or in hours, within about 2%.
static int64_t next_figure(int64_t figure, int direction)
{
	int64_t steps[] = {1, 1, figure < 100000 ? 60 : 1440};
	int64_t nearest = INT64_MAX;

	while (steps[0] * 100 <= figure)
		steps[0] *= 10;
	while (steps[1] * 128 <= figure)
		steps[1] *= 2;
	for (size_t i = 0; i < SFIT_COUNT(steps); i++) {
		int64_t distance =
			direction > 0 ? steps[i] - figure % steps[i] : (figure - 1) % steps[i] + 1;
		if (distance < nearest)
			nearest = distance;
	}
	return figure + direction * nearest;
}

// The first amount that is accepted, from `from` towards `bound` and short of it; or 0. A report
// has the time to try every round figure, and so also finds multiples such as 15 minutes.
static int64_t search(struct trial *trial, enum sfit_field field, int64_t from, double bound,
		      int direction)
{
	uint64_t family =
		SFIT_BIT(field) & SFIT_MEMORY_FAMILY ? SFIT_MEMORY_FAMILY : SFIT_BIT(field);

	for (int64_t amount = from; amount > 0 && (bound - (double)amount) * direction > 0;
	     amount = next_figure(amount, direction)) {
		sfit_job_set(&trial->request.job, field, amount);
		if (is_accepted(trial, family))
			return amount;
	}
	return 0;
}

static void fit(struct trial *trial, enum sfit_field field, double had, struct sfit_change *change)
{
	const struct sfit_job before = trial->request.job;
	int64_t wanted = (int64_t)change->amount;
	bool is_cut = (double)wanted < had;

	if (!wanted)
		return;

	int64_t amount = search(trial, field, wanted, is_cut ? had : 2.0 * (double)wanted, 1);
	if (!amount && change->fit > SFIT_TOO_MUCH)
		amount = search(trial, field, wanted, had, -1);
	if (!amount)
		trial->request.job = before;
	change->amount = (uint64_t)amount;
	// A little more than was wanted, to reach a multiple, needs no note.
	change->held_by_policy = is_cut ? amount != wanted : amount < wanted;
}

static void fit_memory_and_time(struct trial *trial, const struct sfit_run *run,
				struct sfit_advice *advice)
{
	fit(trial, sfit_field_of_option(advice->mem_option), sfit_run_mem_uncut(run), &advice->mem);
	fit(trial, SFIT_TIME, isinf(run->time_limit) ? A_YEAR_OF_MINUTES : run->time_limit / 60,
	    &advice->time);
}

// False if the policy refuses the lower CPU count, or the memory that the job then needs.
static bool fit_with_fewer_cpus(struct trial trial, const struct sfit_run *run,
				struct sfit_advice *advice)
{
	struct sfit_job *job = &trial.request.job;
	uint64_t mem_wanted = advice->mem.amount;

	job->has &= ~CPU_FIELDS;
	sfit_job_set(job, SFIT_NODES, 1);
	sfit_job_set(job, SFIT_MAX_NODES, 1);
	sfit_job_set(job, SFIT_NTASKS, 1);
	sfit_job_set(job, SFIT_CPUS_PER_TASK, (int64_t)advice->cpus.amount);
	fit_memory_and_time(&trial, run, advice);
	return advice->mem.amount >= mem_wanted && is_accepted(&trial, CPU_FIELDS);
}

void sfit_add_request_of_run(struct sfit_job *job, const struct sfit_run *run)
{
	if (run->is_interactive)
		sfit_job_set(job, SFIT_INTERACTIVE, 1);
	if (run->nodes) {
		sfit_job_set(job, SFIT_NODES, run->nodes);
		sfit_job_set(job, SFIT_MAX_NODES, run->nodes);
	}
	// Accounting does not say how the CPUs were divided into tasks.
	if (run->cpus_asked)
		sfit_job_set(job, SFIT_CPUS, run->cpus_asked);
	if (!isnan(run->time_limit))
		sfit_job_set(job, SFIT_TIME,
			     isinf(run->time_limit) ? SFIT_UNLIMITED
						    : (int64_t)(run->time_limit / 60));
	if (run->mem_asked > 0)
		sfit_job_set(job, sfit_field_of_option(run->mem_option),
			     (int64_t)sfit_run_mem_uncut(run));
	if (run->recorded.tmp > 0)
		sfit_job_set(job, SFIT_TMP, (int64_t)fmin(run->recorded.tmp, UINT32_MAX));
	if (run->gpus)
		sfit_job_set(job, SFIT_GPUS, run->gpus);
}

struct sfit_advice sfit_advise_within(const struct sfit_policy *policy,
				      const struct sfit_request *owner,
				      const struct sfit_run *const *runs, size_t count,
				      double margin)
{
	const struct sfit_run *last = runs[count - 1];
	struct sfit_advice advice = sfit_advise(runs, count, false, margin);
	struct sfit_request as_run = *owner;
	struct sfit_verdict verdict;

	sfit_add_request_of_run(&as_run.job, last);
	sfit_decide(policy, &as_run, &verdict);

	struct trial trial = {policy, as_run, &verdict};
	if (!advice.cpus.amount) {
		fit_memory_and_time(&trial, last, &advice);
	} else if (!fit_with_fewer_cpus(trial, last, &advice)) {
		advice = sfit_advise(runs, count, true, margin);
		advice.cpus.held_by_policy = true;
		fit_memory_and_time(&trial, last, &advice);
	}
	fit(&trial, SFIT_TMP, last->recorded.tmp, &advice.tmp);
	sfit_verdict_free(&verdict);
	return advice;
}
