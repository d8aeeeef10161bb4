// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/record/node_report.h"

#include <string.h>

#define FIGURE(name, key, unit, ...) SFIT_NODE_KEY(struct sfit_node_report, name, key, unit, 3)

static const struct sfit_key keys[] = {
	SFIT_KEY_AS("job_start", struct sfit_node_report, job_start, 0),
	SFIT_KEY_AS("began", struct sfit_node_report, began, 3),
	SFIT_KEY_AS("ended", struct sfit_node_report, ended, 3),
	SFIT_KEY_AS("steps", struct sfit_node_report, steps, 0),
	SFIT_KEY_AS("since", struct sfit_node_report, since, 0),
	SFIT_KEY_AS("span", struct sfit_node_report, steps_time, 3),
	SFIT_FIGURES(FIGURE) //
	{0},
};

void sfit_node_report_init(struct sfit_node_report *report)
{
	memset(report, 0, sizeof(*report));
	sfit_keys_clear(keys, report);
}

static void add_all_but_gpu_list(const struct sfit_node_report *report, struct sfit_text *line)
{
	const size_t end = line->length + SFIT_NODE_REPORT_MAX_LENGTH;

	sfit_text_printf(line, SFIT_NODE_REPORT_PREFIX "1 job=%u node=%s", report->job_id,
			 report->node);
	sfit_keys_add(line, keys, report);
	sfit_accuracy_add(line, report->accuracy);
	sfit_curves_add(line, &report->curves, end);
}

// The GPUs' figures follow from their list, so they are written only if that does not fit.
static void add_all_but_steps(const struct sfit_node_report *report, struct sfit_text *line)
{
	const size_t start = line->length;

	if (report->gpu_count) {
		struct sfit_node_report brief = *report;

		sfit_gpu_figures_clear(brief.figure);
		add_all_but_gpu_list(&brief, line);
		sfit_gpu_list_add(line, report->gpu_list, report->gpu_count);
		if (line->length - start <= SFIT_NODE_REPORT_MAX_LENGTH)
			return;
		sfit_text_truncate(line, start);
	}
	add_all_but_gpu_list(report, line);
}

void sfit_node_report_format(const struct sfit_node_report *report, struct sfit_text *line)
{
	const size_t end = line->length + SFIT_NODE_REPORT_MAX_LENGTH;

	add_all_but_steps(report, line);
	sfit_steps_add(line, &report->step_list, end);
}

static bool take_gpu_list(struct sfit_span value, struct sfit_node_report *report)
{
	if (!sfit_gpu_list_parse(value, report->gpu_list, SFIT_REPORT_MOST_GPUS,
				 &report->gpu_count))
		return false;
	sfit_gpu_figures_of(report->figure, report->gpu_list, report->gpu_count, SFIT_MIB);
	return true;
}

static bool take_word(struct sfit_span key, struct sfit_span value, void *object)
{
	struct sfit_node_report *report = object;
	double id;

	if (sfit_span_is(key, "job")) {
		if (!sfit_figure_parse_whole(value, UINT32_MAX, &id))
			return false;
		report->job_id = (uint32_t)id;
	} else if (sfit_span_is(key, "node")) {
		return sfit_span_copy(value, report->node, sizeof(report->node));
	} else if (sfit_span_is(key, "accuracy")) {
		report->accuracy = sfit_accuracy_parse(value);
	} else if (sfit_span_is(key, SFIT_CURVES_KEY)) {
		return sfit_curves_parse(value, &report->curves);
	} else if (sfit_span_is(key, SFIT_GPU_LIST_KEY)) {
		return take_gpu_list(value, report);
	} else if (sfit_is_step_key(key)) {
		return sfit_steps_parse(key, value, &report->step_list);
	}
	return sfit_keys_parse(keys, key, value, report);
}

static bool is_moment(double moment)
{
	return moment <= SFIT_LATEST_MOMENT;
}

enum sfit_line_status sfit_node_report_parse(const char *line, size_t length,
					     struct sfit_node_report *report, struct sfit_text *why)
{
	static const struct sfit_syntax syntax = {SFIT_NODE_REPORT_PREFIX,
						  SFIT_NODE_REPORT_MAX_LENGTH, take_word};
	enum sfit_line_status status;

	sfit_node_report_init(report);
	status = sfit_line_parse(&syntax, (struct sfit_span){line, length}, report, why);
	if (status == SFIT_LINE_ABSENT)
		sfit_fail(why, "it is not a node report");
	if (status != SFIT_LINE_OK)
		return status;
	if (!report->job_id || !report->node[0] || !is_moment(report->began) ||
	    !is_moment(report->ended) || !is_moment(fmax(report->job_start, 0))) {
		sfit_fail(why, "it lacks its job, its node or its times");
		return SFIT_LINE_DAMAGED;
	}
	return SFIT_LINE_OK;
}
