// SPDX-License-Identifier: GPL-2.0-or-later
// A report as JSON.
#include "cli/report/assessment.h"

#include <string.h>

static const char *const fit_words[] = {
	[SFIT_FIT_UNKNOWN] = NULL,	  [SFIT_FITS] = "fits",
	[SFIT_TOO_MUCH] = "too-much",	  [SFIT_TIGHT] = "tight",
	[SFIT_TOO_LITTLE] = "too-little",
};

static json_t *change_json(const struct sfit_change *change, json_int_t unit)
{
	return json_pack("{s:s?, s:o}", "fit", fit_words[change->fit], "ask",
			 change->amount ? json_integer((json_int_t)change->amount * unit)
					: json_null());
}

// Appends the advised options to the array.
static json_t *options_json(json_t *array, const struct sfit_advice *advice)
{
	const char *options = sfit_say_options(advice);

	for (char *rest = strdupa(options); rest && *rest;)
		sfit_json_append(array, json_string(strsep(&rest, " ")));
	return array;
}

static json_t *tasks_json(const struct sfit_rerun *rerun)
{
	return json_pack("{s:s*, s:s, s:o}", "ran_out_of", rerun->cause, "array", rerun->tasks,
			 "sbatch",
			 options_json(json_pack("[s+]", "--array=", rerun->tasks), &rerun->advice));
}

static json_t *split_json(const struct sfit_summary *summary)
{
	if (!summary->most.count)
		return json_null();
	return json_pack("{s:o, s:o}", "most", tasks_json(&summary->most), "outliers",
			 tasks_json(&summary->outliers));
}

static json_t *reruns_json(const struct sfit_summary *summary)
{
	json_t *array = json_array();

	for (size_t i = 0; i < summary->rerun_count; i++)
		sfit_json_append(array, tasks_json(&summary->rerun[i]));
	return array;
}

static json_t *charge_json(const struct sfit_assessment *assessment)
{
	const struct sfit_saving *saving = &assessment->saving;

	if (!(assessment->advice.cpus.amount || assessment->advice.mem.amount) ||
	    isnan(saving->before.billing))
		return json_null();
	return json_pack("{s:o, s:o}", "before",
			 sfit_json_figure(SFIT_COLUMN_COUNT, saving->before.billing), "after",
			 sfit_json_figure(SFIT_COLUMN_COUNT, saving->after.billing));
}

static json_t *advice_json(const struct sfit_assessment *assessment)
{
	const struct sfit_advice *advice = &assessment->advice;

	if (!assessment->verdict.length)
		return json_null();
	return json_pack("{s:s, s:o, s:o, s:o, s:s, s:o, s:I, s:o, s:o, s:o, s:o, s:o}", "verdict",
			 sfit_text_str(&assessment->verdict), "sbatch",
			 options_json(json_array(), advice), "cpus", change_json(&advice->cpus, 1),
			 "mem", change_json(&advice->mem, 1), "mem_option",
			 sfit_mem_option_name(advice->mem_option), "time",
			 change_json(&advice->time, 60), "runs", (json_int_t)advice->runs, "reruns",
			 reruns_json(&assessment->summary), "billing", charge_json(assessment),
			 "gpus", change_json(&advice->gpus, 1), "tmp", change_json(&advice->tmp, 1),
			 "split", split_json(&assessment->summary));
}

static json_t *notes_json(const struct sfit_notes *notes)
{
	json_t *array = json_array();

	for (size_t i = 0; i < notes->count; i++)
		sfit_json_append(array, json_pack("{s:s, s:o}", "code", notes->note[i].code, "text",
						  sfit_json_text(notes->note[i].text)));
	return array;
}

static json_t *node_json(const struct sfit_job_nodes *nodes, const struct sfit_record_node *node)
{
	json_t *object = json_pack(
		"{s:o, s:o, s:o}", "name", sfit_json_text(sfit_node_name(nodes, node->index)),
		"cpu",
		sfit_json_figure(SFIT_COLUMN_SHARE, sfit_node_cpu_share(&nodes->record, node)),
		"mem", sfit_json_figure(SFIT_COLUMN_SHARE, sfit_node_mem_share(node)));

	for (int i = 0; i < SFIT_FIGURE_COUNT; i++) {
		if (sfit_figures[i].scope == SFIT_PER_NODE)
			sfit_json_set(object, sfit_figures[i].name,
				      sfit_json_figure(sfit_figure_kind(i),
						       sfit_figure_cell(i, node->figure[i])));
	}
	return object;
}

static json_t *gpu_json(const struct sfit_job_nodes *nodes, const struct sfit_gpu *gpu)
{
	return json_pack("{s:o, s:s, s:o, s:o, s:o, s:o, s:o}", "node",
			 sfit_json_text(sfit_node_name(nodes, gpu->node)), "id",
			 sfit_gpu_name(gpu->id).text, "use",
			 sfit_json_figure(SFIT_COLUMN_SHARE, gpu->use / 100), "idle",
			 sfit_json_figure(SFIT_COLUMN_SHARE, gpu->idle / 100), "held",
			 sfit_json_figure(SFIT_COLUMN_MIB, gpu->held), "total",
			 sfit_json_figure(SFIT_COLUMN_MIB, gpu->total), "energy",
			 sfit_json_figure(SFIT_COLUMN_COUNT, gpu->energy));
}

static json_t *figure_json(const struct sfit_jobs *ended, const struct sfit_distribution *of)
{
	const enum sfit_column_kind kind = of->kind;
	json_t *histogram = json_array();
	json_t *outliers = json_array();

	for (size_t i = 0; i < of->bin_count; i++)
		sfit_json_append(histogram, json_pack("{s:o, s:o, s:I}", "from",
						      sfit_json_figure(kind, of->edge[i]), "to",
						      sfit_json_figure(kind, of->edge[i + 1]),
						      "count", (json_int_t)of->bins[i]));
	for (size_t i = 0; i < ended->count; i++) {
		if (sfit_is_outlier(of, of->value[i]))
			sfit_json_append(outliers, json_string(ended->job[i]->id));
	}
	return json_pack("{s:I, s:o, s:o, s:o, s:o, s:o}", "left_out", (json_int_t)of->unknown,
			 "least", sfit_json_figure(kind, of->least), "median",
			 sfit_json_figure(kind, of->median), "most",
			 sfit_json_figure(kind, of->most), "histogram", histogram, "outliers",
			 outliers);
}

static json_t *summary_json(const struct sfit_summary *summary)
{
	if (!summary->ended.count)
		return json_null();

	json_t *object = json_pack("{s:I}", "ended", (json_int_t)summary->ended.count);
	for (size_t i = 0; i < SFIT_SUMMARY_FIGURES; i++)
		sfit_json_set(object, summary->of[i].key,
			      figure_json(&summary->ended, &summary->of[i]));
	return object;
}

json_t *sfit_assessment_json(const struct sfit_assessment *assessment)
{
	const struct sfit_job_nodes *named = &assessment->nodes;
	const struct sfit_record *record = &named->record;
	json_t *nodes = json_array(), *gpus = json_array();

	for (size_t i = 0; i < record->node_count; i++)
		sfit_json_append(nodes, node_json(named, &record->nodes[i]));
	for (size_t i = 0; i < record->gpu_count; i++)
		sfit_json_append(gpus, gpu_json(named, &record->gpu_list[i]));
	return json_pack("{s:o, s:o, s:o, s:o, s:o, s:o, s:o}", "nodes", nodes, "summary",
			 summary_json(&assessment->summary), "notes",
			 notes_json(&assessment->notes), "advice", advice_json(assessment),
			 "curves", sfit_curves_json(record), "gpus", gpus, "steps",
			 sfit_steps_json(&assessment->steps));
}
