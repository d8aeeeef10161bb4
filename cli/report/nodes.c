// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/report/nodes.h"

#include "client/job.h"

#include <string.h>

#define MOST_GPUS_NAMED 8
#define LONGEST_IDLE_LIST 149

const char *sfit_node_name(const struct sfit_job_nodes *nodes, uint32_t place)
{
	return place < nodes->name_count ? nodes->names[place] : sfit_string("#%u", place + 1);
}

static const char *list_idle(const struct sfit_job_nodes *nodes)
{
	const struct sfit_record *record = &nodes->record;
	SFIT_HOSTLIST *idle = slurm_hostlist_create(NULL);
	char list[LONGEST_IDLE_LIST] = "";

	for (size_t i = 0; i < record->idle_range_count; i++) {
		for (uint32_t place = record->idle_ranges[i].first;
		     place <= record->idle_ranges[i].last && place < nodes->name_count; place++)
			slurm_hostlist_push_host(idle, nodes->names[place]);
	}

	const int count = slurm_hostlist_count(idle);
	const bool is_whole = slurm_hostlist_ranged_string(idle, sizeof(list), list) >= 0 &&
			      !(count < record->idle);
	slurm_hostlist_destroy(idle);
	return count ? sfit_string("%.*s%s", LONGEST_IDLE_LIST - 1, list,
				   is_whole ? "" : " and others")
		     : "names not known";
}

static void find_extremes(struct sfit_job_nodes *nodes)
{
	struct sfit_named_nodes *named = &nodes->named;

	named->most_need = -1;
	named->least_need = INFINITY;
	for (size_t i = 0; i < nodes->record.node_count; i++) {
		const struct sfit_record_node *node = &nodes->record.nodes[i];

		if (node->need > named->most_need) {
			named->most_need = node->need;
			named->fullest = sfit_node_name(nodes, node->index);
		}
		if (node->need < named->least_need) {
			named->least_need = node->need;
			named->emptiest = sfit_node_name(nodes, node->index);
		}
	}
}

static void list_unused_gpus(struct sfit_job_nodes *nodes, bool with_nodes)
{
	const struct sfit_record *record = &nodes->record;
	struct sfit_text list = {0};
	size_t count = 0;

	for (size_t i = 0; i < record->gpu_count; i++) {
		const struct sfit_gpu *gpu = &record->gpu_list[i];

		if (gpu->use != 0)
			continue;
		nodes->named.held_by_unused = fmax(nodes->named.held_by_unused, gpu->held);
		if (count == MOST_GPUS_NAMED)
			continue;
		sfit_text_printf(&list, "%sGPU %s", count++ ? ", " : "",
				 sfit_gpu_name(gpu->id).text);
		if (with_nodes)
			sfit_text_printf(&list, " of %s",
					 sfit_escaped(sfit_node_name(nodes, gpu->node)));
	}
	if (count && (double)count < record->gpus_unused)
		sfit_text_add(&list, " and others");
	nodes->named.unused_gpus = count ? sfit_keep(&list) : NULL;
}

void sfit_job_nodes_read(struct sfit_job_nodes *nodes, const struct sfit_attempt *job)
{
	struct sfit_record *record = &nodes->record;
	struct sfit_text problem = {0};

	sfit_record_init(record);
	if (sfit_run_ended(&job->run))
		sfit_comment_read(job->admin_comment, job->system_comment, record, NULL, &problem);
	else if (job->record_so_far)
		sfit_record_parse(job->record_so_far, strlen(job->record_so_far), record, NULL);
	nodes->problem = sfit_escaped(sfit_keep(&problem));
	if (!record->node_count && !record->idle_range_count && !record->gpu_count)
		return;

	nodes->names = sfit_node_names(job->nodelist, &nodes->name_count);
	// After a resize, or in JS1 with nodes missing, places would give the wrong names.
	if ((double)nodes->name_count != fmax(record->nodes_allocated, record->nodes_reported))
		nodes->name_count = 0;
	nodes->named.idle = list_idle(nodes);
	list_unused_gpus(nodes, job->run.nodes > 1);
	find_extremes(nodes);
}

double sfit_node_cpu_share(const struct sfit_record *record, const struct sfit_record_node *node)
{
	return node->cputime / sfit_positive(node->cpus * record->runtime);
}

double sfit_node_mem_share(const struct sfit_record_node *node)
{
	return node->need / sfit_positive(node->limit);
}
