// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/measure/tally.h"

#include "common/record/record.h"

#include <string.h>
#include <time.h>

#define FORMAT "sfit-tally"
#define BUSY_WINDOW 1.0 // seconds: the shortest time over which `busiest` is a mean
#define LITTLE_SWAP (16 * SFIT_MIB)

// What slurmstepd may use of a new cgroup before the first task runs.
#define SETUP_BYTES (12 * SFIT_MIB)
#define SETUP_SECONDS 0.5

// The kernel brings memory.stat up to date at least every two seconds, and usually on reading.
#define LITTLE_DRIFT (8 * SFIT_MIB)
#define LONGEST_STAT_LAG 1.9

// clang-format off
#define WHOLE(key, member) SFIT_KEY_AS(key, struct sfit_tally, member, 0)
#define FINE(key, member) SFIT_KEY_AS(key, struct sfit_tally, member, 6)
#define FIGURE(name, key, unit, samples, ...) \
	SFIT_NODE_KEY(struct sfit_tally, name, key, unit, 6) \
	SFIT_NODE_KEY(struct sfit_tally, last.name, \
		      SFIT_SAMPLES_##samples > SFIT_SAMPLES_MAX ? "last." key : "", unit, 6)
// clang-format on

static const struct sfit_key keys[] = {
	WHOLE("boot", boot),
	FINE("began", began.unix_time),
	FINE("uptime", began.monotonic),
	FINE("sampled", sampled),
	FINE("batch_began", batch_began),
	WHOLE("steps", steps),
	WHOLE("open_steps", open_steps),
	WHOLE("gaps", gaps),
	WHOLE("has_extern", has_extern),
	WHOLE("over", extern_has_ended),
	FINE("interval", interval),
	WHOLE("inherited_peak", inherited_peak),
	WHOLE("inherited_held", inherited_held),
	WHOLE("sampler_rank", sampler_rank),
	WHOLE("cpuset_threads", cpuset_threads),
	WHOLE("cpuset_cores", cpuset_cores),
	WHOLE("gpu_now", gpu_now),
	WHOLE("last.memory_life", last.memory_inode),
	WHOLE("last.cpu_life", last.cpu_inode),
	WHOLE("last.held", last.held),
	WHOLE("last.cache", last.cache),
	WHOLE("last.unexplained", last.unexplained),
	WHOLE("last.peak", last.peak),
	WHOLE("last.limit", last.limit),
	WHOLE("last.faulted", last.faulted),
	FINE("late_since", stat_lags_since),
	WHOLE("need.polled", memory.polled),
	WHOLE("need.inferred", memory.inferred),
	WHOLE("need.faulted", memory.faulted),
	WHOLE("need.room", memory.room),
	WHOLE("need.upper", memory.upper),
	WHOLE("need.ceiling", memory.ceiling),
	WHOLE("need.mapped", memory.in_rss),
	WHOLE("need.cache_growth", memory.cache_growth),
	WHOLE("need.largest_rss", memory.steps.largest_rss),
	WHOLE("need.file_traffic", memory.steps.file_traffic),
	WHOLE("need.discarded", memory.steps.discarded),
	FINE("busy_since", busy_since),
	FINE("busy_cputime", busy_cputime),
	WHOLE("owner", owner),
	FINE("traced", trace.until),
	FINE("cpu.sum", trace.cpu.sum),
	FINE("cpu.for", trace.cpu.seconds),
	FINE("gpu.sum", trace.gpu.sum),
	FINE("gpu.for", trace.gpu.seconds),
	WHOLE("steps.in", steps_read),
	WHOLE("steps.out", steps_written),
	FINE("called", walk_called),
	FINE("walked", walked),
	SFIT_FIGURES(FIGURE) //
	WHOLE("script", held_before_srun),
	WHOLE("named", named_now),
	WHOLE("open_oom", open_oom),
	{0},
};

static double seconds_on(clockid_t clock)
{
	struct timespec time = {0};

	clock_gettime(clock, &time);
	return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

struct sfit_moment sfit_moment_now(void)
{
	return (struct sfit_moment){seconds_on(CLOCK_REALTIME), seconds_on(CLOCK_MONOTONIC)};
}

static void clear(struct sfit_tally *tally)
{
	*tally = (struct sfit_tally){0};
	sfit_keys_clear(keys, tally);
}

void sfit_tally_init(struct sfit_tally *tally, struct sfit_moment began)
{
	clear(tally);
	tally->began = began;
	tally->sampled = began.monotonic;
	tally->steps = tally->open_steps = tally->trace.until = 0;
}

void sfit_tally_set_baseline(struct sfit_tally *tally, const struct sfit_sample *sample)
{
	struct sfit_sample *last = &tally->last;

	*last = *sample;
	if (fmax(sample->peak, sample->held) > SETUP_BYTES || sample->cputime > SETUP_SECONDS) {
		tally->inherited_peak = sample->peak;
		tally->inherited_held = fmax(sample->held, 0);
		last->unexplained = fmax(sample->unexplained, 0);
	} else {
		last->held = last->cache = last->unexplained = last->peak = last->faulted = 0;
	}
}

// Adds the figures whose row in figure.h combines samples by `rule`.
static void add_figures(struct sfit_tally *tally, const struct sfit_sample *now,
			enum sfit_over_samples rule, bool counters_restarted)
{
	for (int i = 0; i < SFIT_FIGURE_COUNT; i++) {
		double *total = &tally->figure[i], *last = &tally->last.figure[i];

		if (sfit_figures[i].over_samples != rule)
			continue;
		if (counters_restarted)
			*last = 0;
		if (rule == SFIT_SAMPLES_MAX) {
			*total = fmax(*total, now->figure[i]);
		} else if (sfit_known(now->figure[i])) {
			*total = fmax(*total, 0) + fmax(now->figure[i] - fmax(*last, 0), 0);
			*last = now->figure[i];
		}
	}
}

// True if Slurm has recreated the job's cgroup since the last sample. Old kernels reuse inode
// numbers, so a counter that fell also shows that.
static bool notice_new_cgroup(struct sfit_tally *tally, const struct sfit_sample *now)
{
	struct sfit_sample *last = &tally->last;

	if (now->memory_inode == last->memory_inode && !(now->faulted < last->faulted))
		return false;
	last->memory_inode = now->memory_inode;
	last->held = last->cache = last->unexplained = last->peak = last->faulted = 0;
	tally->stat_lags_since = NAN;
	return true;
}

static void add_interval_to_need(struct sfit_tally *tally, const struct sfit_sample *now)
{
	struct sfit_sample *last = &tally->last;

	sfit_need_add_interval(&tally->memory, last, now);
	last->held = now->held;
	last->cache = now->cache;
	last->unexplained = fmax(now->unexplained, 0);
	last->peak = now->peak;
	last->faulted = now->faulted;
	tally->stat_lags_since = NAN;
}

// memory.stat can lag the peak, and subtracting a stale cache size would invent a spike. So while
// memory.stat does not add up to the usage, wait for a later sample, unless there may be none.
static void add_memory(struct sfit_tally *tally, struct sfit_sample now, double monotonic,
		       bool tasks_gone)
{
	struct sfit_sample *last = &tally->last;
	double drift;

	add_figures(tally, &now, SFIT_SAMPLES_MEMORY_TOTAL, notice_new_cgroup(tally, &now));
	last->limit = now.limit;
	sfit_need_add_poll(&tally->memory, &now);
	if (sfit_known(tally->stat_lags_since))
		now.recent_peak = NAN;

	drift = now.unexplained - last->unexplained;
	if (fabs(drift) > LITTLE_DRIFT && tasks_gone) {
		// Only tmpfs files outlive the processes, so count the rest as cache.
		now.cache = fmax(now.held + now.cache + drift - now.shmem, 0);
		now.held = now.shmem;
		now.unexplained = last->unexplained;
	} else if (fabs(drift) > LITTLE_DRIFT) {
		tally->stat_lags_since = fmin(tally->stat_lags_since, monotonic);
		if (monotonic - tally->stat_lags_since < LONGEST_STAT_LAG)
			return;
	}
	add_interval_to_need(tally, &now);
}

// Also adds the pressure figures, which v2 has even where its memory controller is off.
static void add_cpu(struct sfit_tally *tally, const struct sfit_sample *now, double monotonic)
{
	struct sfit_sample *last = &tally->last;
	double window = monotonic - tally->busy_since;

	add_figures(tally, now, SFIT_SAMPLES_CPU_TOTAL,
		    now->cpu_inode != last->cpu_inode || now->cputime < last->cputime - 1e-3);
	last->cpu_inode = now->cpu_inode;

	if (window < BUSY_WINDOW)
		return;
	tally->busiest = fmax(tally->busiest, (tally->cputime - tally->busy_cputime) / window);
	tally->busy_since = monotonic;
	tally->busy_cputime = tally->cputime;
}

void sfit_tally_add_sample(struct sfit_tally *tally, const struct sfit_sample *sample,
			   double monotonic, bool tasks_gone)
{
	const double cputime = fmax(tally->cputime, 0);
	enum sfit_accuracy accuracy;
	struct sfit_stretch stretch = {.end = monotonic - tally->began.monotonic,
				       .held = sample->held,
				       .need_before = sfit_need_estimate(&tally->memory, &accuracy),
				       .gpu = tally->gpu_now};

	add_figures(tally, sample, SFIT_SAMPLES_MAX, false);
	if (sfit_known(sample->memory_inode))
		add_memory(tally, *sample, monotonic, tasks_gone);
	if (sfit_known(sample->cpu_inode))
		add_cpu(tally, sample, monotonic);

	stretch.need = sfit_need_estimate(&tally->memory, &accuracy);
	stretch.cputime = sfit_known(sample->cputime) ? tally->cputime - cputime : NAN;
	sfit_trace_add(&tally->trace, &stretch);
}

void sfit_tally_add_oom(struct sfit_tally *tally, double kills)
{
	if (sfit_known(kills))
		tally->oom = fmax(tally->oom, 0) + kills;
}

void sfit_tally_add_traffic(struct sfit_tally *tally, double read, double written)
{
	if (!sfit_known(read + written))
		return;
	tally->steps_read = fmax(tally->steps_read, 0) + read;
	tally->steps_written = fmax(tally->steps_written, 0) + written;
	tally->read = fmax(tally->read, tally->steps_read);
	tally->written = fmax(tally->written, tally->steps_written);
}

// A site may declare each hardware thread to be a core. The job's cpuset gives the true count, if
// it has as many threads as the allocation has CPUs.
static double physical_cores(const struct sfit_tally *tally, double cpus)
{
	return tally->cpuset_threads == cpus ? fmin(tally->cores, tally->cpuset_cores)
					     : tally->cores;
}

// Measuring stopped before the job did. Keep the maxima, as lower bounds. Drop the times and
// totals: too low a value would lead to wrong advice.
static void leave_out_totals(struct sfit_node_report *report)
{
	double kills = report->oom;

	for (int i = 0; i < SFIT_FIGURE_COUNT; i++)
		if (sfit_figures[i].over_samples > SFIT_SAMPLES_MAX)
			report->figure[i] = NAN;
	report->runtime = report->steps_time = NAN;
	report->oom = sfit_positive(kills);
}

static void report_need(const struct sfit_tally *tally, struct sfit_node_report *report)
{
	report->need = sfit_need_estimate(&tally->memory, &report->accuracy);
	if (!sfit_known(report->need))
		return;
	if (tally->oom > 0 || tally->node_oom > 0 || tally->evicted > 0 || tally->open_steps > 0 ||
	    tally->gaps > 0) {
		report->accuracy = SFIT_ACCURACY_LOWER_BOUND;
		report->need = fmax(report->need - fmax(tally->inherited_held, 0), 0);
	}
	// The kernel's peak leaves out swapped memory, and may include an earlier attempt's memory.
	if (report->accuracy == SFIT_ACCURACY_EXACT &&
	    (tally->swap > LITTLE_SWAP ||
	     tally->inherited_held > fmax(SETUP_BYTES, report->need / 25)))
		report->accuracy = SFIT_ACCURACY_ESTIMATE;
}

// The job's figure has more samples behind it than a step's, so no step shows more.
static void report_steps(const struct sfit_tally *tally, struct sfit_node_report *report)
{
	const double mib = ceil(report->need / SFIT_MIB);

	for (size_t i = 0; i < tally->step_list.count; i++) {
		report->step_list.step[i] = tally->step_list.step[i];
		if (report->step_list.step[i].need > mib)
			report->step_list.step[i].need = mib;
	}
	report->step_list.count = tally->step_list.count;
}

void sfit_tally_report(const struct sfit_tally *tally, struct sfit_node_report *report)
{
	double cpus = sfit_known(report->cpus) ? report->cpus : tally->cpus;

	memcpy(report->figure, tally->figure, sizeof(report->figure));
	report->began = tally->began.unix_time;
	report->steps = tally->steps;
	report->steps_time = tally->sampled - tally->began.monotonic;
	report->cpus = cpus;
	report->cores = physical_cores(tally, cpus);
	report_need(tally, report);
	report_steps(tally, report);
	sfit_trace_report(&tally->trace, report->need, tally->interval, &report->curves);
	if (tally->walk_called > fmax(tally->walked, 0))
		report->scratch_floor = 1;
	if (tally->peak <= tally->inherited_peak)
		report->peak = NAN;
	// After a gap, the baseline may have taken this attempt's own use for an earlier one's.
	if (tally->open_steps > 0 || (tally->gaps > 0 && sfit_known(tally->inherited_held)))
		leave_out_totals(report);
}

void sfit_tally_format(const struct sfit_tally *tally, struct sfit_text *line)
{
	const size_t end = line->length + SFIT_TALLY_MAX_LENGTH - 1;

	sfit_text_add(line, FORMAT "1");
	sfit_keys_add(line, keys, tally);
	sfit_curves_add(line, &tally->trace.curves, end);
	sfit_steps_add(line, &tally->step_list, end);
	sfit_text_add(line, "\n");
}

static bool take_word(struct sfit_span key, struct sfit_span value, void *tally)
{
	if (sfit_span_is(key, SFIT_CURVES_KEY))
		return sfit_curves_parse(value, &((struct sfit_tally *)tally)->trace.curves);
	if (sfit_is_step_key(key))
		return sfit_steps_parse(key, value, &((struct sfit_tally *)tally)->step_list);
	return sfit_keys_parse(keys, key, value, tally);
}

bool sfit_tally_parse(const char *text, size_t length, struct sfit_tally *tally,
		      struct sfit_text *why)
{
	static const struct sfit_syntax syntax = {FORMAT, SFIT_TALLY_MAX_LENGTH, take_word};
	struct sfit_span rest = {text, length};
	struct sfit_span line = sfit_span_cut(&rest, '\n');
	enum sfit_line_status status;

	clear(tally);
	if (line.length == length)
		return sfit_fail(why, "it was not written in full");
	status = sfit_line_parse(&syntax, line, tally, why);
	if (status == SFIT_LINE_ABSENT)
		return sfit_fail(why, "it is not a tally");
	if (status != SFIT_LINE_OK)
		return false;
	if (tally->began.unix_time <= SFIT_LATEST_MOMENT &&
	    sfit_known(tally->sampled + tally->steps))
		return true;
	return sfit_fail(why, "it lacks its times or its steps");
}
