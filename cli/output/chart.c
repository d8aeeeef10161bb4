// SPDX-License-Identifier: GPL-2.0-or-later
// Across, positions are percentages. Down, they are pixels.
#include "cli/output/chart.h"

#include "cli/output/html.h"

#include <math.h>
#include <stdio.h>

#define PLOT_TOP 10
#define PLOT_HEIGHT 110
#define AXIS_HEIGHT 20
#define SPAN_HEIGHT 26
#define MOST_RULES 4
#define LABELS_APART 16.0 // percent: what a label takes on a phone
#define BAR_GAP 0.4	  // percent

static const char *const limit_classes[SFIT_CHART_LIMITS] = {"limit", "lower-limit"};

static double across(const struct sfit_chart *chart, double position)
{
	const double first = chart->bar[0].start, last = chart->bar[chart->count].start;

	return fmin(fmax(100 * (position - first) / (last - first), 0), 100);
}

static double down(double value, double top)
{
	return PLOT_TOP + PLOT_HEIGHT * (1 - value / top);
}

// The distance between two rules: a round figure in the unit in which it will be shown.
static double rule_step(enum sfit_column_kind kind, double most)
{
	static const double seconds[] = {1,   2,   5,	 10,   15,   30,    60,	   120,	 300,
					 600, 900, 1800, 3600, 7200, 10800, 21600, 43200};
	const double least = most / MOST_RULES;
	double unit = 1;

	if (kind == SFIT_COLUMN_SHARE && least > 0.2 && least <= 0.25)
		return 0.25;
	if (kind == SFIT_COLUMN_SECONDS) {
		for (size_t i = 0; i < SFIT_COUNT(seconds); i++)
			if (seconds[i] >= least)
				return seconds[i];
		unit = 86400;
	}
	if (kind == SFIT_COLUMN_MIB)
		return exp2(ceil(log2(fmax(least, 1))));

	const double amount = fmax(least / unit, kind == SFIT_COLUMN_COUNT || unit > 1 ? 1 : 0.01);
	const double power = pow(10, floor(log10(amount))), digit = amount / power;
	return unit * power * (digit <= 1 ? 1 : digit <= 2 ? 2 : digit <= 5 ? 5 : 10);
}

static double highest(const struct sfit_chart *chart)
{
	double most = 0;

	for (size_t i = 0; i < chart->count; i++)
		most = fmax(most, fmax(chart->bar[i].part, chart->bar[i].whole));
	for (size_t i = 0; i < SFIT_CHART_LIMITS; i++)
		most = fmax(most, chart->limit[i].value);
	return most;
}

static void draw_line(const char *class, double y)
{
	printf("<line class=\"%s\" x2=\"100%%\" y1=\"%.1f\" y2=\"%.1f\"/>", class, y, y);
}

// Returns the value at the top of the plot.
static double draw_rules(const struct sfit_chart *chart)
{
	const double most = highest(chart), step = rule_step(chart->kind, most);
	const int count = (int)fmax(ceil(most / step), 1);

	for (int i = 0; i <= count; i++) {
		const double y = down(i, count);

		draw_line("rule", y);
		printf("<text x=\"-6\" y=\"%.1f\" text-anchor=\"end\">%s</text>\n", y + 4,
		       chart->kind == SFIT_COLUMN_NUMBER && (step >= 1 || !i)
			       ? sfit_say_grouped(SFIT_COLUMN_COUNT, i * step).text
		       : i ? sfit_say_grouped(chart->kind, i * step).text
			   : "0");
	}
	return count * step;
}

// A figure that is not 0 gets at least a pixel.
static void draw_bar(const char *class, double x, double width, double value, double top)
{
	const double height = fmax(PLOT_HEIGHT * value / top, 1);

	if (value > 0)
		printf("<rect class=\"%s\" x=\"%.2f%%\" width=\"%.2f%%\" y=\"%.1f\" "
		       "height=\"%.1f\"/>",
		       class, x, width, PLOT_TOP + PLOT_HEIGHT - height, height);
}

static void draw_bars(const struct sfit_chart *chart, double top)
{
	for (const struct sfit_chart_bar *bar = chart->bar; bar < chart->bar + chart->count;
	     bar++) {
		const double x = across(chart, bar->start);
		const double place = across(chart, bar[1].start) - x;
		const double width = fmax(place - BAR_GAP, place * 0.8);

		printf("<g><title>%s to %s: %s %s", bar->label.text, bar[1].label.text,
		       chart->part_name, sfit_say_grouped(chart->kind, bar->part).text);
		if (chart->whole_name)
			printf(", %s %s", chart->whole_name,
			       sfit_say_grouped(chart->kind, bar->whole).text);
		fputs("</title>", stdout);
		draw_bar("whole", x, width, chart->whole_name ? bar->whole : NAN, top);
		draw_bar("part", x, width, bar->part, top);
		puts("</g>");
	}
}

// Labels the start of every so many bars, and the end if there is room.
static void draw_axis(const struct sfit_chart *chart, int y)
{
	const size_t apart = (size_t)ceil(LABELS_APART / 100 * (double)chart->count);
	double free_from = 0;

	draw_line("rule", y);
	for (size_t i = 0; i <= chart->count; i++) {
		const double x = across(chart, chart->bar[i].start);
		const bool is_at_end = x > 100 - LABELS_APART / 3;

		if ((i % apart && i < chart->count) ||
		    x - (is_at_end ? LABELS_APART / 2 : 0) < free_from)
			continue;
		printf("<line stroke=\"gray\" x1=\"%.2f%%\" x2=\"%.2f%%\" y1=\"%d\" y2=\"%d\"/>"
		       "<text x=\"%.2f%%\" y=\"%d\" text-anchor=\"%s\">%s</text>\n",
		       x, x, y, y + 4, x, y + AXIS_HEIGHT - 4, is_at_end ? "end" : "middle",
		       chart->bar[i].label.text);
		free_from = x + LABELS_APART * 0.9;
	}
}

static void begin_figure(const char *title, int height)
{
	printf("<figure><svg width=\"100%%\" height=\"%d\" role=\"img\" aria-label=\"",
	       height + AXIS_HEIGHT);
	sfit_html_text(title);
	puts("\">");
}

static void print_key(const char *class, const char *name)
{
	if (name)
		printf("<span><svg width=\"14\" height=\"9\">"
		       "<rect class=\"%s\" width=\"14\" height=\"9\"/></svg>%s</span>\n",
		       class, name);
}

static bool has_limit(const struct sfit_chart *chart, size_t which)
{
	return chart->limit[which].name && chart->limit[which].value > 0;
}

void sfit_draw_chart(const struct sfit_chart *chart)
{
	begin_figure(chart->title, PLOT_TOP + PLOT_HEIGHT);

	const double top = draw_rules(chart);
	draw_bars(chart, top);
	for (size_t i = 0; i < SFIT_CHART_LIMITS; i++)
		if (has_limit(chart, i))
			draw_line(limit_classes[i], down(chart->limit[i].value, top));
	draw_axis(chart, PLOT_TOP + PLOT_HEIGHT);
	puts("</svg><figcaption>");
	print_key("part", chart->part_name);
	print_key("whole", chart->whole_name);
	for (size_t i = 0; i < SFIT_CHART_LIMITS; i++) {
		if (!has_limit(chart, i))
			continue;
		fputs("<span><svg width=\"14\" height=\"9\">", stdout);
		draw_line(limit_classes[i], 5);
		printf("</svg>%s %s</span>\n", chart->limit[i].name,
		       sfit_say_grouped(chart->kind == SFIT_COLUMN_NUMBER ? SFIT_COLUMN_COUNT
									  : chart->kind,
					chart->limit[i].value)
			       .text);
	}
	puts("</figcaption></figure>");
}

void sfit_draw_spans(const struct sfit_chart *axis, const struct sfit_chart_span *spans,
		     size_t count)
{
	int y = 0;

	begin_figure("When each step ran", (int)count * SPAN_HEIGHT);
	for (const struct sfit_chart_span *span = spans; span < spans + count; span++) {
		const double x = fmin(across(axis, span->start), 99.5);
		const double end = fmax(across(axis, span->start + span->length), x + 0.5);

		// The inner <svg> cuts off a name that is too long.
		printf("<rect class=\"part\" x=\"%.2f%%\" width=\"%.2f%%\" y=\"%d\" height=\"7\"/>"
		       "<svg y=\"%d\" height=\"15\" style=\"overflow: hidden\">"
		       "<text x=\"%.2f%%\" y=\"11\" text-anchor=\"%s\">",
		       x, end - x, y + 15, y, x < 50 ? x : end, x < 50 ? "start" : "end");
		sfit_html_text(span->name);
		puts("</text></svg>");
		y += SPAN_HEIGHT;
	}
	draw_axis(axis, y);
	puts("</svg></figure>");
}
