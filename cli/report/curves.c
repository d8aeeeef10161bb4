// SPDX-License-Identifier: GPL-2.0-or-later
// A run's curves, for people and for programs.
#include "cli/report/nodes.h"

#include "cli/output/chart.h"
#include "cli/output/html.h"

#include <stdio.h>
#include <string.h>

static const struct {
	const char *label;
	enum sfit_column_kind column;
	double unit;	  // of that kind of column, in the curve's own
	double least_top; // so that a tiny value is not drawn at full height
} kinds[SFIT_CURVE_KINDS] = {
	[SFIT_CURVE_NEED] = {"Memory", SFIT_COLUMN_MIB, 1, 1},
	[SFIT_CURVE_CPU] = {"CPU", SFIT_COLUMN_NUMBER, 100, 1},
	[SFIT_CURVE_GPU] = {"GPU", SFIT_COLUMN_SHARE, 100, 1},
};

// A curve's need is rounded up, so it could otherwise pass the job's.
static double value_at(const struct sfit_curves *curves, int kind, size_t step, double most_need)
{
	double value = sfit_curve_at(curves, kind, step) / kinds[kind].unit;

	return kind == SFIT_CURVE_NEED && value > most_need ? most_need : value;
}

static void add_curve(struct sfit_grid *grid, const struct sfit_curves *curves, int kind,
		      double most_need)
{
	struct sfit_text drawing = {0};
	double top = kinds[kind].least_top;

	for (size_t i = 0; i < sfit_curves_count(curves); i++)
		top = fmax(top, value_at(curves, kind, i, most_need));
	for (size_t i = 0; i < sfit_curves_count(curves); i++)
		sfit_text_add(&drawing,
			      sfit_curve_mark(value_at(curves, kind, i, most_need) / top));
	sfit_grid_cell(grid, kinds[kind].label, SFIT_BOLD);
	sfit_grid_cell(grid, sfit_keep(&drawing), SFIT_PLAIN);
	sfit_grid_cell(grid,
		       sfit_string("0 to %s%s", sfit_say_figure(kinds[kind].column, top).text,
				   kind == SFIT_CURVE_CPU ? " busy" : ""),
		       SFIT_PLAIN);
}

// A tick is at the left edge of its character.
static void add_time_axis(struct sfit_grid *grid, const struct sfit_curves *curves)
{
	const size_t count = sfit_curves_count(curves);
	const int apart = count <= SFIT_CURVE_STEPS / 3 ? 5 : 10;
	struct sfit_text axis = {0};

	for (size_t i = 0; i < count; i += apart) {
		const double seconds = (double)i * sfit_curve_step(curves->length);
		const struct sfit_phrase time = i ? sfit_say_seconds(seconds) : sfit_say("0");

		sfit_text_printf(&axis, "%*s|%s", (int)(i - axis.length), "",
				 i + strlen(time.text) < count ? time.text : "");
	}
	sfit_grid_cell(grid, "Time", SFIT_BOLD);
	sfit_grid_cell(grid, sfit_keep(&axis), SFIT_PLAIN);
	sfit_grid_cell(grid, sfit_string("0 to %s", sfit_say_seconds(curves->length).text),
		       SFIT_PLAIN);
}

// Marks the characters of the curves during which the job step ran.
static void add_marks(struct sfit_grid *grid, const struct sfit_curves *curves,
		      const struct sfit_job_step *step)
{
	const double width = sfit_curve_step(curves->length);
	const size_t count = sfit_curves_count(curves);
	const double first = fmin(floor(step->use.start / width), (double)count - 1);
	const double end = step->use.start + step->use.seconds;
	char marks[SFIT_CURVE_STEPS + 1] = "";

	for (size_t i = 0; i < count; i++)
		marks[i] = (double)i == first || ((double)i > first && (double)i * width < end)
				   ? '='
				   : ' ';
	sfit_grid_cell(grid, sfit_string("Step %s", step->use.id), SFIT_PLAIN);
	sfit_grid_cell(grid, marks, SFIT_PLAIN);
	sfit_grid_cell(grid, sfit_shortened(step->name), SFIT_PLAIN);
}

static struct sfit_chart time_axis(const struct sfit_curves *curves)
{
	struct sfit_chart chart = {.count = sfit_curves_count(curves)};

	for (size_t i = 0; i <= chart.count; i++) {
		chart.bar[i].start =
			fmin((double)i * sfit_curve_step(curves->length), curves->length);
		chart.bar[i].label = i ? sfit_say_seconds(chart.bar[i].start) : sfit_say("0");
	}
	return chart;
}

static void draw_curve(const struct sfit_run *run, const struct sfit_curves *curves, int kind)
{
	const struct sfit_chart models[SFIT_CURVE_KINDS] = {
		[SFIT_CURVE_NEED] = {.part_name =
					     run->nodes > 1 ? "Need of the fullest node" : "Need",
				     .limit = {{"limit", run->limit},
					       {"reserved", sfit_run_mem_reserved(run)}}},
		[SFIT_CURVE_CPU] = {.part_name = "CPUs busy", .limit = {{"allocated", run->cpus}}},
		[SFIT_CURVE_GPU] = {.part_name = "Mean use", .limit = {{"full use", 1}}},
	};
	struct sfit_chart chart = time_axis(curves);

	chart.title = kinds[kind].label;
	chart.kind = kinds[kind].column;
	chart.part_name = models[kind].part_name;
	memcpy(chart.limit, models[kind].limit, sizeof(chart.limit));
	for (size_t i = 0; i < chart.count; i++)
		chart.bar[i].part = value_at(curves, kind, i, run->most_need);
	sfit_print_heading("%s", chart.title);
	sfit_draw_chart(&chart);
}

static void draw_curves(const struct sfit_run *run, const struct sfit_curves *curves,
			const struct sfit_job_steps *steps)
{
	const struct sfit_chart axis = time_axis(curves);
	struct sfit_chart_span spans[SFIT_MOST_STEPS];
	size_t count = 0;

	for (int kind = 0; kind < SFIT_CURVE_KINDS; kind++)
		if (sfit_known(sfit_curve_most(curves, kind)))
			draw_curve(run, curves, kind);
	for (const struct sfit_job_step *step = steps->step; step < steps->step + steps->count;
	     step++)
		if (sfit_known(step->use.start + step->use.seconds))
			spans[count++] =
				(struct sfit_chart_span){sfit_string("%s %s", step->id, step->name),
							 step->use.start, step->use.seconds};
	if (!count)
		return;
	sfit_print_heading("Steps");
	sfit_draw_spans(&axis, spans, count);
}

void sfit_print_curves(const struct sfit_run *run, const struct sfit_curves *curves,
		       const struct sfit_job_steps *steps)
{
	struct sfit_grid grid = {.ignores_width = true};

	if (!sfit_curves_count(curves))
		return;
	if (sfit_html_is_open()) {
		draw_curves(run, curves, steps);
		return;
	}
	printf("\nOver the run, in steps of %s:\n",
	       sfit_say_seconds(sfit_curve_step(curves->length)).text);
	for (int i = 0; i < 3; i++)
		sfit_grid_column(&grid, NULL, 0);
	for (int kind = 0; kind < SFIT_CURVE_KINDS; kind++)
		if (sfit_known(sfit_curve_most(curves, kind)))
			add_curve(&grid, curves, kind, run->most_need);
	add_time_axis(&grid, curves);
	for (size_t i = 0; i < steps->count; i++)
		if (isdigit(*steps->step[i].use.id))
			add_marks(&grid, curves, &steps->step[i]);
	sfit_grid_print(&grid);
}

static json_t *curve_json(const struct sfit_record *record, int kind)
{
	const struct sfit_curves *curves = &record->curves;

	if (!sfit_known(sfit_curve_most(curves, kind)))
		return json_null();

	json_t *array = json_array();
	for (size_t i = 0; i < sfit_curves_count(curves); i++) {
		double value = value_at(curves, kind, i, record->need_per_node);

		sfit_json_append(array, sfit_json_figure(kinds[kind].column, value));
	}
	return array;
}

json_t *sfit_curves_json(const struct sfit_record *record)
{
	const struct sfit_curves *curves = &record->curves;

	if (!sfit_curves_count(curves))
		return json_null();
	return json_pack("{s:o, s:o, s:o, s:o, s:o, s:o}", "length",
			 sfit_json_figure(SFIT_COLUMN_SECONDS, curves->length), "step",
			 sfit_json_figure(SFIT_COLUMN_SECONDS, sfit_curve_step(curves->length)),
			 "near_peak", sfit_json_figure(SFIT_COLUMN_SECONDS, curves->near_peak),
			 "need", curve_json(record, SFIT_CURVE_NEED), "cpus_busy",
			 curve_json(record, SFIT_CURVE_CPU), "gpu_use",
			 curve_json(record, SFIT_CURVE_GPU));
}
