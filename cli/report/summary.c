// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/report/summary.h"

#include "cli/report/notes.h"

#define FEWEST_FOR_OUTLIERS 3
#define OUTLYING_DEVIATIONS 5
#define OUTLYING_RATIO 1.5
#define OTHERS_PER_OUTLIER 4 // at least, in a split
#define WORTH_A_SPLIT 0.75   // of the amount for all tasks

// Bin widths that read well, ending with 0. Wider ones are doubled from the last.
static const double share_widths[] = {0.1, 0.2, 0};
static const double mib_widths[] = {10, 20, 50, 100, 200, 512, 0};
static const double second_widths[] = {1,   2,	  5,	10,   20,   30,	   60,	  120, 300,
				       600, 1200, 1800, 3600, 7200, 14400, 21600, 0};

static const struct {
	const double *widths;
	double least_difference; // that makes an outlier worth a look
} scales[] = {
	[SFIT_COLUMN_SHARE] = {share_widths, 0.25},
	[SFIT_COLUMN_MIB] = {mib_widths, 32},
	[SFIT_COLUMN_SECONDS] = {second_widths, 5},
};

static double sort_for_median(double *values, size_t count)
{
	sfit_sort_numbers(values, count);
	return (values[(count - 1) / 2] + values[count / 2]) / 2;
}

static void fill_bins(struct sfit_distribution *result, const double *values, const double *widths)
{
	double width = *widths;

	// Figures are shown to about two digits, so narrower bins would have equal edges.
	while (width * 10 < result->most ||
	       floor(result->most / width) - floor(result->least / width) >= SFIT_MAX_BINS)
		width = widths[1] ? *++widths : width * 2;

	double first = floor(result->least / width);
	result->bin_count = (size_t)(floor(result->most / width) - first) + 1;
	for (size_t i = 0; i <= result->bin_count; i++)
		result->edge[i] = first * width + (double)i * width;
	for (size_t i = 0; i < result->known; i++)
		result->bins[(size_t)(floor(values[i] / width) - first)]++;
}

// By the median deviation from the median, which the outliers themselves do not widen.
static void find_usual_range(struct sfit_distribution *result, double *values,
			     double least_difference)
{
	double median = result->median;

	for (size_t i = 0; i < result->known; i++)
		values[i] = fabs(values[i] - median);

	double reach = fmax(sort_for_median(values, result->known) * OUTLYING_DEVIATIONS,
			    least_difference);
	result->usual_from = fmin(median - reach, median / OUTLYING_RATIO);
	result->usual_to = fmax(median + reach, median * OUTLYING_RATIO);
}

void sfit_distribute(struct sfit_distribution *result, size_t count)
{
	double *values = sfit_alloc(count, sizeof(*values));

	for (size_t i = 0; i < count; i++) {
		if (isfinite(result->value[i]))
			values[result->known++] = result->value[i];
	}
	result->unknown = count - result->known;
	result->least = result->median = result->most = result->usual_from = result->usual_to = NAN;
	if (!result->known)
		return;

	result->median = sort_for_median(values, result->known);
	result->least = values[0];
	result->most = values[result->known - 1];
	fill_bins(result, values, scales[result->kind].widths);
	if (result->known >= FEWEST_FOR_OUTLIERS)
		find_usual_range(result, values, scales[result->kind].least_difference);
}

bool sfit_is_outlier(const struct sfit_distribution *distribution, double value)
{
	return value < distribution->usual_from || value > distribution->usual_to;
}

enum { CPU, NEED, ELAPSED };

// A run's figure, or NAN if the summary leaves it out.
static double figure_of(const struct sfit_run *run, int figure, bool any_measured)
{
	// After an OOM kill, memory and time show only a lower bound.
	if (figure != CPU && sfit_run_lacked_memory(run))
		return NAN;
	if (figure == ELAPSED)
		return run->outcome == SFIT_TIMED_OUT ? NAN : run->elapsed;
	// Slurm's own figures measure something else, and would stand out for no reason.
	if (any_measured && !sfit_run_was_measured(run))
		return NAN;
	return figure == CPU ? sfit_run_core_share(run) : run->most_need;
}

void sfit_summarise(struct sfit_summary *summary, const struct sfit_jobs *jobs)
{
	static const struct sfit_distribution figures[SFIT_SUMMARY_FIGURES] = {
		[CPU] = {.key = "cpu", .title = "CPU use", .kind = SFIT_COLUMN_SHARE},
		[NEED] = {.key = "need", .title = "Memory need", .kind = SFIT_COLUMN_MIB},
		[ELAPSED] = {.key = "elapsed", .title = "Run time", .kind = SFIT_COLUMN_SECONDS},
	};
	struct sfit_attempt *const *job = jobs->job;
	struct sfit_jobs *ended = &summary->ended;

	summary->is_array = job[0]->array_id && job[0]->array_id == job[jobs->count - 1]->array_id;
	summary->noun = summary->is_array ? "task" : "run";
	for (size_t i = 0; i < jobs->count; i++) {
		bool was_started_over = job[i]->run.outcome == SFIT_CUT_SHORT &&
					i + 1 < jobs->count &&
					sfit_attempt_same_job(job[i], job[i + 1]);

		if (sfit_run_ended(&job[i]->run) && !was_started_over)
			sfit_jobs_add(ended, job[i]);
	}

	const bool any_measured = sfit_any_run(ended, sfit_run_was_measured);
	for (int figure = 0; figure < SFIT_SUMMARY_FIGURES; figure++) {
		struct sfit_distribution *of = &summary->of[figure];

		*of = figures[figure];
		of->value = sfit_alloc(ended->count, sizeof(*of->value));
		for (size_t i = 0; i < ended->count; i++)
			of->value[i] = figure_of(&ended->job[i]->run, figure, any_measured);
		sfit_distribute(of, ended->count);
	}
}

enum { MEMORY = 1, TIME = 2 };

static unsigned cause_of(const struct sfit_run *run)
{
	if (run->outcome == SFIT_TIMED_OUT && sfit_run_thrashed(run))
		return MEMORY;
	return (sfit_run_lacked_memory(run) ? MEMORY : 0) |
	       (run->outcome == SFIT_TIMED_OUT ? TIME : 0);
}

static const char *list_tasks(const struct sfit_jobs *tasks)
{
	struct sfit_attempt *const *task = tasks->job;
	struct sfit_text text = {0};

	for (size_t first = 0, last = 0; first < tasks->count; first = ++last) {
		while (last + 1 < tasks->count &&
		       task[last + 1]->array_task == task[last]->array_task + 1)
			last++;
		sfit_text_printf(&text, "%s%u", first ? "," : "", task[first]->array_task);
		if (last > first)
			sfit_text_printf(&text, "-%u", task[last]->array_task);
	}
	return sfit_keep(&text);
}

void sfit_find_reruns(struct sfit_summary *summary, const struct sfit_advice *for_all,
		      const struct sfit_site *site)
{
	static const char *const causes[] = {
		[MEMORY] = "memory", [TIME] = "time", [MEMORY | TIME] = "memory and time"};
	struct sfit_attempt *const *task = summary->ended.job;

	for (unsigned cause = 1; cause < SFIT_COUNT(causes); cause++) {
		struct sfit_jobs failed = {0}, evidence = {0};

		for (size_t i = 0; i < summary->ended.count; i++) {
			bool ran_again = i + 1 < summary->ended.count &&
					 task[i + 1]->array_task == task[i]->array_task;

			if (!ran_again && cause_of(&task[i]->run) == cause)
				sfit_jobs_add(&failed, task[i]);
		}
		if (!failed.count)
			continue;
		sfit_evidence_gather(&evidence, &failed, NULL);

		struct sfit_advice advice = sfit_site_advise(site, &evidence);
		advice.tmp = (struct sfit_change){0}; // --tmp is not why they failed
		// Other runs of the kind may have shown that twice as much will not do.
		if (cause & MEMORY && advice.mem.amount &&
		    advice.mem_option == for_all->mem_option &&
		    for_all->mem.amount > advice.mem.amount && !for_all->cpus.amount)
			advice.mem = for_all->mem;
		if (cause & TIME && advice.time.amount && for_all->time.amount > advice.time.amount)
			advice.time = for_all->time;
		// Where the site allows no more, they would only fail again.
		if (*sfit_say_options(&advice))
			summary->rerun[summary->rerun_count++] = (struct sfit_rerun){
				causes[cause], failed.count, list_tasks(&failed), advice};
	}
}

static int compare_tasks(const void *left, const void *right)
{
	const struct sfit_attempt *const *a = left, *const *b = right;

	return ((*a)->array_task > (*b)->array_task) - ((*a)->array_task < (*b)->array_task);
}

static bool has_task(const struct sfit_jobs *tasks, struct sfit_attempt *job)
{
	return tasks->count && bsearch(&job, tasks->job, tasks->count,
				       sizeof(struct sfit_attempt *), compare_tasks);
}

// Also if it is not known how much the task needs.
static bool stands_out(const struct sfit_summary *summary, size_t i)
{
	return isnan(sfit_run_required_mib(&summary->ended.job[i]->run)) ||
	       summary->of[NEED].value[i] > summary->of[NEED].usual_to ||
	       summary->of[ELAPSED].value[i] > summary->of[ELAPSED].usual_to;
}

// If one part has an amount, the other gets one too, so that its line does not rely on the script.
static bool is_much_less(struct sfit_change *most, struct sfit_change *all, double asked)
{
	if ((most->amount || all->amount) && isfinite(asked)) {
		most->amount = most->amount ? most->amount : (uint64_t)asked;
		all->amount = all->amount ? all->amount : (uint64_t)asked;
	}
	return most->amount && (double)most->amount <= (double)all->amount * WORTH_A_SPLIT;
}

void sfit_find_split(struct sfit_summary *summary, const struct sfit_advice *for_all,
		     const struct sfit_jobs *runs, const struct sfit_site *site)
{
	const struct sfit_jobs *ended = &summary->ended;
	struct sfit_jobs outliers = {0}, most = {0}, earlier = {0}, evidence = {0};

	for (size_t i = 0; i < ended->count; i++)
		if (stands_out(summary, i) && !has_task(&outliers, ended->job[i]))
			sfit_jobs_add(&outliers, ended->job[i]);
	for (size_t i = 0; i < ended->count; i++)
		if (!has_task(&outliers, ended->job[i]) && !has_task(&most, ended->job[i]))
			sfit_jobs_add(&most, ended->job[i]);
	if (!outliers.count || most.count < outliers.count * OTHERS_PER_OUTLIER)
		return;
	// The kind's other runs count too. So there is no split if other tasks stood out before.
	for (size_t i = 0; runs && i < runs->count; i++)
		if (!has_task(&outliers, runs->job[i]))
			sfit_jobs_add(&earlier, runs->job[i]);
	sfit_evidence_gather(&evidence, &most, &earlier);

	const struct sfit_run *last = &evidence.job[evidence.count - 1]->run;
	struct sfit_advice small = sfit_site_advise(site, &evidence), large = *for_all;
	const bool saves_memory = is_much_less(&small.mem, &large.mem, sfit_run_mem_uncut(last));
	const bool saves_time = is_much_less(&small.time, &large.time, last->time_limit / 60);

	if (small.cpus.amount != large.cpus.amount || !(saves_memory || saves_time))
		return;
	summary->most = (struct sfit_rerun){NULL, most.count, list_tasks(&most), small};
	summary->outliers = (struct sfit_rerun){NULL, outliers.count, list_tasks(&outliers), large};
}
