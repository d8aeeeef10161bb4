// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/report/period.h"

#include "cli/output/chart.h"
#include "cli/output/html.h"
#include "cli/output/progress.h"
#include "cli/report/usage.h"
#include "cli/report/waits.h"
#include "cli/report/wasters.h"

#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#define HOUR 3600
#define DAY (24 * HOUR)

// The jobs that ended in some stretch of time.
struct stretch {
	struct sfit_usage usage;
	struct sfit_waits wait;
	double *waits; // of each job
	size_t wait_count;
};

// In memory that is shared with the child, which fills it in.
struct before {
	struct stretch all;
	bool is_read;
	char why[512];
};

struct sfit_period {
	const struct sfit_report_options *options;
	struct stretch all, slot[SFIT_MOST_BARS];
	struct sfit_chart axis; // a bar for each slot, without figures
	struct sfit_phrase slot_name;
	struct sfit_wasters wasters;
	struct sfit_filter filter_before;
	struct before *before;
	pid_t child;
};

static void add_to(struct stretch *stretch, const struct sfit_attempt *job)
{
	sfit_usage_add(&stretch->usage, job);
	if (sfit_known(job->wait))
		SFIT_PUSH(stretch->waits, stretch->wait_count, job->wait);
}

static void sum_up_waits(struct stretch *stretch)
{
	stretch->wait = sfit_waits_of(stretch->waits, stretch->wait_count);
}

// Slots are local days, as with `--by day`; or hours, weeks or more, so that they fit in a chart.
// The first and the last may be cut short. All bars are equally wide.
static void lay_out_slots(struct sfit_period *period, time_t start, time_t end)
{
	const double length = (double)(end - start), most = SFIT_MOST_BARS - 2;
	const bool by_hour = length <= most * HOUR;
	const int days = length <= most * DAY ? 1 : 7 * (int)ceil(length / (most * 7 * DAY));
	struct sfit_chart *axis = &period->axis;
	struct tm first;

	localtime_r(&start, &first);
	period->slot_name = by_hour	? sfit_say("hour")
			    : days == 1 ? sfit_say("day")
					: sfit_say("%d days", days);
	for (;; axis->count++) {
		struct sfit_chart_bar *bar = &axis->bar[axis->count];
		struct tm local = {.tm_year = first.tm_year,
				   .tm_mon = first.tm_mon,
				   .tm_mday = first.tm_mday + days * (int)axis->count,
				   .tm_isdst = -1};
		const time_t edge = by_hour ? start - first.tm_min * 60 - first.tm_sec +
						      (time_t)axis->count * HOUR
					    : mktime(&local);

		bar->start = (double)edge;
		strftime(bar->label.text, sizeof(bar->label.text),
			 by_hour    ? "%H:%M"
			 : days > 7 ? "%Y-%m"
				    : "%b %e",
			 localtime_r(&edge, &local));
		if (edge >= end || axis->count == SFIT_MOST_BARS)
			return;
	}
}

static bool add_to_before(const struct sfit_attempt *job, void *stretch)
{
	if (sfit_run_ended(&job->run))
		add_to(stretch, job);
	return true;
}

// The child has a connection of its own, so slurmdbd answers for both periods at once.
static void read_before(struct sfit_period *period)
{
	struct before *before = period->before;
	struct sfit_filter *filter = &period->filter_before;
	const struct sfit_visitor visitor = {.visit = add_to_before, .context = &before->all};
	struct sfit_text why = {0};
	struct sfit_accounting *accounting = sfit_accounting_open(&why);

	before->is_read =
		accounting &&
		(!period->options->sub_accounts ||
		 sfit_add_sub_accounts(accounting, filter, &why)) &&
		sfit_accounting_walk(accounting, filter, SFIT_STEPS_UNRECORDED, &visitor, &why);
	sum_up_waits(&before->all);
	snprintf(before->why, sizeof(before->why), "%s", sfit_text_str(&why));
	sfit_accounting_close(accounting);
}

struct sfit_period *sfit_period_begin(struct sfit_report_options *options, struct sfit_text *why)
{
	struct sfit_period *period = sfit_alloc(1, sizeof(*period));
	struct sfit_filter *filter = &options->filter;

	filter->end = sfit_filter_end(filter);
	filter->start = sfit_filter_start(filter);
	period->options = options;
	lay_out_slots(period, filter->start, filter->end);
	period->filter_before = *filter;
	period->filter_before.end = filter->start;
	period->filter_before.start = (time_t)fmax(2.0 * filter->start - filter->end, 1);
	period->before = mmap(NULL, sizeof(*period->before), PROT_READ | PROT_WRITE,
			      MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	sfit_check_memory(period->before != MAP_FAILED);
	if ((period->child = fork()) == 0) {
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		read_before(period);
		_exit(0);
	}
	return period->child > 0 || sfit_fail(why, "cannot fork: %m") ? period : NULL;
}

void sfit_period_add(struct sfit_period *period, const struct sfit_attempt *job)
{
	size_t slot = 0;

	while (slot + 1 < period->axis.count &&
	       period->axis.bar[slot + 1].start <= (double)job->end)
		slot++;
	add_to(&period->slot[slot], job);
	add_to(&period->all, job);
	sfit_wasters_add(&period->wasters, job);
}

bool sfit_period_finish(struct sfit_period *period, struct sfit_accounting *accounting,
			struct sfit_text *why)
{
	const struct before *before = period->before;

	sum_up_waits(&period->all);
	for (size_t i = 0; i < period->axis.count; i++)
		sum_up_waits(&period->slot[i]);
	if (!sfit_wasters_advise(&period->wasters, accounting, &period->options->filter, why))
		return false;
	sfit_progress_start();
	waitpid(period->child, NULL, 0);
	sfit_progress_stop();
	return before->is_read || sfit_fail(why, "cannot read the period before: %s",
					    *before->why ? before->why : "its process ended early");
}

// Shares are compared in points, as they are shown.
static void print_tile(const char *label, enum sfit_column_kind kind, double now, double before)
{
	const struct sfit_phrase was = sfit_say_grouped(kind, before);
	const double change = kind == SFIT_COLUMN_SHARE ? round(100 * now) - round(100 * before)
							: round(100 * (now / before - 1));
	const char *remark = "";

	if (isfinite(change) && change != 0)
		remark = sfit_string("%+.0f%s from %s", change,
				     kind != SFIT_COLUMN_SHARE ? "%"
				     : fabs(change) == 1       ? " point"
							       : " points",
				     was.text);
	else if (sfit_known(before))
		remark = sfit_string("was %s", was.text);
	sfit_html_tile(label, sfit_say_grouped(kind, now).text, remark);
}

static const struct resource {
	const char *title, *unit, *given, *used;
	size_t offset; // of its hours, in struct sfit_usage
} resources[] = {
	{"CPUs", "Core-hours", "allocated", "used", offsetof(struct sfit_usage, cores)},
	{"Memory", "GiB-hours", "asked for", "needed", offsetof(struct sfit_usage, gib)},
	{"GPUs", "GPU-hours", "measured", "used", offsetof(struct sfit_usage, gpus)},
};

static const struct sfit_hours *hours_of(const struct stretch *stretch, const struct resource *of)
{
	return (const struct sfit_hours *)((const char *)&stretch->usage + of->offset);
}

static void begin_panel(const char *title)
{
	sfit_html_begin_box("panel");
	sfit_print_heading("%s", title);
	sfit_html_begin_box("tiles");
}

static void end_panel(const struct sfit_chart *chart)
{
	sfit_html_end_box();
	sfit_draw_chart(chart);
	sfit_html_end_box();
}

static void print_resource(const struct sfit_period *period, const struct resource *of)
{
	const struct sfit_hours *now = hours_of(&period->all, of);
	const struct sfit_hours *before = hours_of(&period->before->all, of);
	struct sfit_chart chart = period->axis;

	if (!now->jobs)
		return;
	chart.title = sfit_string("%s per %s", of->unit, period->slot_name.text);
	chart.kind = SFIT_COLUMN_NUMBER;
	chart.part_name = sfit_string("%s %s", of->unit, of->used);
	chart.whole_name = of->given;
	for (size_t i = 0; i < chart.count; i++) {
		const struct sfit_hours *hours = hours_of(&period->slot[i], of);

		chart.bar[i].whole = hours->allocated;
		chart.bar[i].part = hours->allocated - hours->unused;
	}
	begin_panel(of->title);
	print_tile(of->unit, chart.kind, now->allocated, sfit_hours_allocated(before));
	print_tile("Unused", chart.kind, now->unused, sfit_hours_unused(before));
	print_tile(sfit_string("Share %s", of->used), SFIT_COLUMN_SHARE, sfit_hours_share_used(now),
		   sfit_hours_share_used(before));
	end_panel(&chart);
}

static void print_waits(const struct sfit_period *period)
{
	const struct stretch *now = &period->all, *before = &period->before->all;
	struct sfit_chart chart = period->axis;

	chart.title = sfit_string("Waits per %s", period->slot_name.text);
	chart.kind = SFIT_COLUMN_SECONDS;
	chart.part_name = "Median wait";
	chart.whole_name = "90th percentile";
	for (size_t i = 0; i < chart.count; i++) {
		chart.bar[i].part = period->slot[i].wait.median;
		chart.bar[i].whole = period->slot[i].wait.percentile_90;
	}
	begin_panel("Waits in the queue");
	print_tile("Jobs", SFIT_COLUMN_COUNT, (double)now->usage.jobs,
		   sfit_positive((double)before->usage.jobs));
	print_tile(chart.part_name, chart.kind, now->wait.median, before->wait.median);
	print_tile(chart.whole_name, chart.kind, now->wait.percentile_90,
		   before->wait.percentile_90);
	end_panel(&chart);
}

static void print_sizing(const struct sfit_usage *now, const struct sfit_usage *before)
{
	sfit_print_heading("What sizing gained");
	if (now->loans.attempts)
		print_tile("Net GiB-hours", SFIT_COLUMN_NUMBER, sfit_usage_net_gib_hours(now),
			   sfit_positive(sfit_usage_net_gib_hours(before)));
	sfit_print_sizing(now);
	if (!now->loans.attempts && !now->cuts.attempts)
		sfit_print_line(
			"No reservation was lowered. \"sfit replay --sizing auto\" shows what "
			"that would gain.");
}

void sfit_print_period(const struct sfit_period *period)
{
	const struct sfit_filter *filter = &period->options->filter;
	const struct sfit_usage *before = &period->before->all.usage;

	sfit_open_page(period->options, filter->all_clusters || filter->clusters.length
						? "Use and waste"
						: sfit_string("Use and waste on cluster %s",
							      slurm_conf.cluster_name));
	sfit_print_line("Jobs that ended %s. A bar has those that ended within %s%s.",
			sfit_say_period(filter).text,
			isdigit(*period->slot_name.text) ? "" : "one ", period->slot_name.text);
	sfit_print_line(before->jobs ? "Changes are against the period before, %s."
				     : "No such job ended in the period before, %s.",
			sfit_say_period(&period->filter_before).text);
	if (before->unrecorded)
		sfit_print_line("In that period, Slurm's own figures stand in for %zu of %s.",
				before->unrecorded, sfit_say_count(before->jobs, "job").text);
	sfit_html_begin_box("panels");
	for (size_t i = 0; i < SFIT_COUNT(resources); i++)
		print_resource(period, &resources[i]);
	print_waits(period);
	sfit_html_end_box();
	print_sizing(&period->all.usage, before);
	sfit_print_wasters(&period->wasters);
}
