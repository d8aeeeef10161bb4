// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/sizing/cut.h"

#include "common/sizing/phrase.h"
#include "common/sizing/comparison.h"

#include <string.h>

#define MARGIN 1.25
#define LEAST_SPARE_MIB 16
#define LEAST_SHARE_OF_REQUEST 0.1
#define RUNS_AFTER_SETBACK 3
#define LEAST_SHARE_GAINED 0.1
#define LEAST_MIB_GAINED 64 // on each node
#define MOST_TRIALS 6

// Amounts are in MiB for each of this job's nodes.
struct grounds {
	struct sfit_demand demand;
	double most;	    // that a run needed, or had and found too little
	size_t measured;    // runs
	uint32_t setback;   // when the last run ended that had too little; or 0
	size_t trusted;	    // runs since then that had enough, and vouch for this job
	bool has_uncut_run; // that does
};

// A job that failed again at its own request did not fail for being cut.
static bool failed_for_its_cut(const struct sfit_comparison *comparison,
			       const struct sfit_past_run *run)
{
	if (!(run->flags & SFIT_PAST_WAS_CUT && run->flags & SFIT_PAST_FAILED))
		return false;
	for (const struct sfit_past_run *later = run;
	     ++later < comparison->runs + comparison->count;)
		if (later->job_id == run->job_id && later->task == run->task &&
		    !(later->flags & SFIT_PAST_WAS_CUT))
			return !(later->flags & SFIT_PAST_FAILED);
	return true;
}

// More CPUs seldom need less memory. What was submitted before a setback says nothing of its cause.
static bool vouches(const struct sfit_comparison *comparison, const struct sfit_past_run *run,
		    uint32_t setback)
{
	return run->flags & SFIT_PAST_PROVES_MEM && run->setup == comparison->setup &&
	       run->cpus >= comparison->fewest_cpus && run->submit >= setback;
}

static void add_run(const struct sfit_comparison *comparison, const struct sfit_past_run *run,
		    struct grounds *grounds)
{
	struct sfit_sign sign = sfit_sign_of(comparison, run, &comparison->mem);

	// A JVM or sort sizes itself by the limit, and so fails with no kill and room to spare.
	if (failed_for_its_cut(comparison, run))
		sign.shows = SFIT_SHOWS_TOO_LITTLE;
	else if (run->flags & SFIT_PAST_LACKED_TIME)
		sign.shows = SFIT_SHOWS_A_FLOOR;
	sfit_demand_add(&grounds->demand, sign);
	grounds->measured += run->need > 0;
	if (sign.shows == SFIT_SHOWS_TOO_LITTLE) {
		grounds->setback = run->end;
		grounds->trusted = 0;
	} else if (vouches(comparison, run, grounds->setback)) {
		grounds->trusted++;
		grounds->has_uncut_run |= !(run->flags & SFIT_PAST_WAS_CUT);
	}
}

// Cut runs alone are no ground, or a program that fits itself to its limit would be cut ever lower.
static bool has_grounds(const struct sfit_comparison *comparison, struct grounds *grounds)
{
	*grounds = (struct grounds){.demand = sfit_no_demand()};
	for (size_t i = 0; i < comparison->count; i++)
		add_run(comparison, &comparison->runs[i], grounds);
	grounds->most = fmax(grounds->demand.used, grounds->demand.exhausted);
	return grounds->has_uncut_run &&
	       grounds->trusted >= (grounds->setback ? RUNS_AFTER_SETBACK : 1);
}

static double mib_to_give(const struct grounds *grounds, double request)
{
	double spread = grounds->most - grounds->demand.least;
	double enough = fmax(MARGIN * grounds->most + spread, grounds->most + LEAST_SPARE_MIB);
	double doubt = fmax(1 / (1 + 2 * (double)grounds->trusted), LEAST_SHARE_OF_REQUEST);

	return fmax(doubt * request + (1 - doubt) * enough, grounds->demand.keep);
}

// Up, by 5% at most.
static int64_t rounded(double mib)
{
	static const double steps[] = {1024, 100, 10, 1};
	const double *step = steps;

	while (*step > 1 && *step * 20 > mib)
		step++;
	return (int64_t)(ceil(mib / *step) * *step);
}

static bool gain_matters(const struct sfit_resource *mem, int64_t value)
{
	double gain = (double)(mem->value - value);

	return gain >= LEAST_SHARE_GAINED * (double)mem->value &&
	       gain * mem->parts >= LEAST_MIB_GAINED;
}

static bool are_equal(const char *a, const char *b)
{
	return a && b ? strcmp(a, b) == 0 : a == b;
}

static bool have_equal_variables(const struct sfit_variable *a, const struct sfit_variable *b)
{
	for (; a && b; a = a->next, b = b->next)
		if (!are_equal(a->name, b->name) || !are_equal(a->value, b->value))
			return false;
	return a == b;
}

static bool changes_nothing_else(const struct sfit_accepted_job *submission, enum sfit_field field,
				 int64_t value)
{
	const struct sfit_verdict *before = submission->verdict;
	struct sfit_request trial = *submission->request;
	struct sfit_verdict after;

	bool is_same = sfit_policy_takes(submission->policy, &trial, field, value, &after) &&
		       !(sfit_job_difference(&before->job, &after.job) & ~SFIT_BIT(field)) &&
		       are_equal(before->partition, after.partition) &&
		       have_equal_variables(before->env, after.env);

	sfit_verdict_free(&after);
	return is_same;
}

// The policy may have a minimum, or route small jobs elsewhere, so this bisects between the value
// that is wanted and the request.
static int64_t least_allowed(const struct sfit_accepted_job *submission,
			     const struct sfit_resource *mem, int64_t wanted)
{
	int64_t refused = wanted, taken = mem->value, value = wanted;
	int64_t effort = SFIT_TRIAL_EFFORT;

	for (int i = 0; i < MOST_TRIALS && value < taken && effort > 0; i++) {
		effort -= submission->verdict->effort;
		if (changes_nothing_else(submission, mem->field, value))
			taken = value;
		else
			refused = value;
		value = rounded(sqrt((double)refused * (double)taken));
	}
	return taken;
}

bool sfit_find_cut(const struct sfit_accepted_job *submission, const struct sfit_past_kind *kind,
		   struct sfit_cut *cut)
{
	struct sfit_comparison comparison = {.submission = submission};
	const struct sfit_resource *mem = &comparison.mem;
	struct grounds grounds;

	if (kind)
		comparison.runs = sfit_recent_runs(kind, submission->now, &comparison.count);
	if (!comparison.count)
		return false;
	sfit_comparison_complete(&comparison);
	if (!sfit_may_be_cut(&comparison, mem) || !has_grounds(&comparison, &grounds))
		return false;

	double wanted = mib_to_give(&grounds, (double)mem->value * mem->parts) / mem->parts;

	if (!(wanted < (double)mem->value) || !gain_matters(mem, rounded(wanted)))
		return false;
	*cut = (struct sfit_cut){.field = mem->field,
				 .asked = mem->value,
				 .value = least_allowed(submission, mem, rounded(wanted)),
				 .runs = grounds.measured,
				 .need = (int64_t)ceil(grounds.demand.used)};
	return gain_matters(mem, cut->value);
}

void sfit_say_cut(const struct sfit_accepted_job *submission, const struct sfit_cut *cut,
		  struct sfit_text *line)
{
	sfit_text_printf(line, "%s lowered from %s to %s, since your last ",
			 sfit_fields[cut->field].option, sfit_format_size(cut->asked).text,
			 sfit_format_size(cut->value).text);
	if (cut->runs != 1)
		sfit_text_printf(line, "%zu ", cut->runs);
	sfit_text_add(line, "\"");
	sfit_add_users_text(line, submission->kind_name);
	sfit_text_printf(line, "\" %s %s; if this one fails, it runs again with %s",
			 cut->runs == 1 ? "job needed" : "jobs needed at most",
			 sfit_say_mib((double)cut->need).text, sfit_format_size(cut->asked).text);
}
