// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/report/gpus.h"

#include "cli/output/export.h"

#include <stdio.h>

static void add_row(struct sfit_grid *grid, const char *node, const struct sfit_gpu *gpu)
{
	const enum sfit_tone tone = gpu->use == 0 ? SFIT_WASTEFUL : SFIT_PLAIN;
	const struct sfit_phrase cells[] = {
		sfit_say_mib(gpu->total),
		sfit_say_mib(gpu->held),
		sfit_say_figure(SFIT_COLUMN_COUNT, gpu->energy),
		sfit_say_share(gpu->idle / 100),
	};

	sfit_grid_cell(grid, node, SFIT_PLAIN);
	sfit_grid_cell(grid, sfit_gpu_name(gpu->id).text, SFIT_PLAIN);
	for (size_t i = 0; i < SFIT_COUNT(cells); i++)
		sfit_grid_cell(grid, cells[i].text, SFIT_PLAIN);
	sfit_grid_cell(grid, sfit_bar(gpu->use / 100, true).text, tone);
	sfit_grid_cell(grid, sfit_say_share(gpu->use / 100).text, tone);
}

bool sfit_print_gpus(const struct sfit_job_nodes *nodes)
{
	static const char *const figures[] = {"GPU", "Memory", "Peak", "Wh", "Idle"};
	const struct sfit_record *record = &nodes->record;
	struct sfit_grid grid = {0};

	if (!record->gpu_count)
		return true;
	sfit_grid_column(&grid, "Node", 0);
	for (size_t i = 0; i < SFIT_COUNT(figures); i++)
		sfit_grid_column(&grid, figures[i], SCOLS_FL_RIGHT);
	sfit_grid_column(&grid, "", SCOLS_FL_TRUNC);
	sfit_grid_column(&grid, "Use", SCOLS_FL_RIGHT);
	for (size_t i = 0; i < record->gpu_count; i++)
		add_row(&grid, nodes->gpu_node[i], &record->gpu_list[i]);
	putchar('\n');

	bool ok = sfit_grid_print(&grid);
	if (record->gpus_measured > (double)record->gpu_count)
		printf("These are %zu of %.0f GPUs; the record keeps the least used.\n",
		       record->gpu_count, record->gpus_measured);
	return ok;
}

static json_t *gpu_json(const char *node, const struct sfit_gpu *gpu)
{
	return json_pack("{s:o, s:s, s:o, s:o, s:o, s:o, s:o}", "node", sfit_json_text(node), "id",
			 sfit_gpu_name(gpu->id).text, "use",
			 sfit_json_figure(SFIT_COLUMN_SHARE, gpu->use / 100), "idle",
			 sfit_json_figure(SFIT_COLUMN_SHARE, gpu->idle / 100), "held",
			 sfit_json_figure(SFIT_COLUMN_MIB, gpu->held), "total",
			 sfit_json_figure(SFIT_COLUMN_MIB, gpu->total), "energy",
			 sfit_json_figure(SFIT_COLUMN_COUNT, gpu->energy));
}

json_t *sfit_gpus_json(const struct sfit_job_nodes *nodes)
{
	json_t *array = json_array();

	for (size_t i = 0; i < nodes->record.gpu_count; i++) {
		if (json_array_append_new(
			    array, gpu_json(nodes->gpu_node[i], &nodes->record.gpu_list[i]))) {
			json_decref(array);
			return NULL;
		}
	}
	return array;
}
