// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/report/nodes.h"

#include "client/compat.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MOST_GPUS_NAMED 8

static bool is_idle(const struct sfit_record *record, uint32_t index)
{
	for (size_t i = 0; i < record->idle_range_count; i++) {
		if (index >= record->idle_ranges[i].first && index <= record->idle_ranges[i].last)
			return true;
	}
	return false;
}

static void list_idle(struct sfit_job_nodes *nodes, SFIT_HOSTLIST *idle)
{
	static const char more[] = " and others";
	size_t room = sizeof(nodes->idle) - strlen(more);

	if (slurm_hostlist_count(idle) == 0) {
		snprintf(nodes->idle, sizeof(nodes->idle), "names not known");
	} else if (slurm_hostlist_ranged_string(idle, room, nodes->idle) < 0 ||
		   slurm_hostlist_count(idle) < nodes->record.idle) {
		memcpy(nodes->idle + strnlen(nodes->idle, room - 1), more, sizeof(more));
	}
	nodes->named.idle = nodes->idle;
}

static void name_from_list(struct sfit_job_nodes *nodes, const char *nodelist)
{
	const struct sfit_record *record = &nodes->record;
	SFIT_HOSTLIST *hosts = slurm_hostlist_create(nodelist);
	SFIT_HOSTLIST *idle = slurm_hostlist_create(NULL);
	double places = fmax(record->nodes_allocated, record->nodes_reported);
	size_t next = 0, next_gpu = 0;
	char *host;

	// After a resize, or in JS1 with nodes missing, places would give the wrong names.
	bool places_agree = hosts && slurm_hostlist_count(hosts) == places;
	for (uint32_t index = 0; places_agree && (host = slurm_hostlist_shift(hosts)); index++) {
		if (is_idle(record, index))
			slurm_hostlist_push_host(idle, host);
		while (next_gpu < record->gpu_count && record->gpu_list[next_gpu].node == index)
			nodes->gpu_node[next_gpu++] = strdup(host);
		if (next < record->node_count && record->nodes[next].index == index)
			nodes->name[next++] = host;
		else
			free(host);
	}
	list_idle(nodes, idle);
	slurm_hostlist_destroy(idle);
	if (hosts)
		slurm_hostlist_destroy(hosts);
}

static void find_extremes(struct sfit_job_nodes *nodes)
{
	double most = -1;

	nodes->named.least_need = INFINITY;
	for (size_t i = 0; i < nodes->record.node_count; i++) {
		double need = nodes->record.nodes[i].need;

		if (need > most) {
			most = need;
			nodes->named.fullest = nodes->name[i];
		}
		if (need < nodes->named.least_need) {
			nodes->named.least_need = need;
			nodes->named.emptiest = nodes->name[i];
		}
	}
	nodes->named.most_need = most;
}

static void list_unused_gpus(struct sfit_job_nodes *nodes, bool with_nodes)
{
	const struct sfit_record *record = &nodes->record;
	struct sfit_text *list = &nodes->unused_gpus;
	size_t count = 0;

	for (size_t i = 0; i < record->gpu_count; i++) {
		const struct sfit_gpu *gpu = &record->gpu_list[i];

		if (gpu->use != 0)
			continue;
		nodes->named.held_by_unused = fmax(nodes->named.held_by_unused, gpu->held);
		if (count == MOST_GPUS_NAMED)
			continue;
		sfit_text_printf(list, "%sGPU %s%s", count++ ? ", " : "",
				 sfit_gpu_name(gpu->id).text, with_nodes ? " of " : "");
		sfit_text_add_escaped(list, with_nodes ? nodes->gpu_node[i] : "");
	}
	if (count && (double)count < record->gpus_unused)
		sfit_text_add(list, " and others");
	nodes->named.unused_gpus = list->data;
}

// Where the node list gave no name. False if memory ran out.
static bool name_by_place(char **name, uint32_t index)
{
	if (!*name && asprintf(name, "#%u", index + 1) < 0)
		*name = NULL;
	return *name;
}

bool sfit_job_nodes_read(struct sfit_job_nodes *nodes, const struct sfit_attempt *job,
			 struct sfit_text *problem)
{
	const struct sfit_record *record = &nodes->record;

	*nodes = (struct sfit_job_nodes){0};
	sfit_record_init(&nodes->record);
	if (sfit_run_ended(&job->run))
		sfit_comment_read(job->admin_comment, job->system_comment, &nodes->record, NULL,
				  problem);
	else if (job->record_so_far)
		sfit_record_parse(job->record_so_far, strlen(job->record_so_far), &nodes->record,
				  problem);
	if (!record->node_count && !record->idle_range_count && !record->gpu_count)
		return true;

	nodes->name = calloc(record->node_count + 1, sizeof(*nodes->name));
	nodes->gpu_node = calloc(record->gpu_count + 1, sizeof(*nodes->gpu_node));
	if (!nodes->name || !nodes->gpu_node)
		return false;
	name_from_list(nodes, job->nodelist);
	for (size_t i = 0; i < record->node_count; i++)
		if (!name_by_place(&nodes->name[i], record->nodes[i].index))
			return false;
	for (size_t i = 0; i < record->gpu_count; i++)
		if (!name_by_place(&nodes->gpu_node[i], record->gpu_list[i].node))
			return false;
	list_unused_gpus(nodes, job->run.nodes > 1);
	find_extremes(nodes);
	return true;
}

void sfit_job_nodes_free(struct sfit_job_nodes *nodes)
{
	for (size_t i = 0; nodes->name && i < nodes->record.node_count; i++)
		free(nodes->name[i]);
	for (size_t i = 0; nodes->gpu_node && i < nodes->record.gpu_count; i++)
		free(nodes->gpu_node[i]);
	free(nodes->name);
	free(nodes->gpu_node);
	nodes->name = nodes->gpu_node = NULL;
	sfit_text_free(&nodes->unused_gpus);
	sfit_record_free(&nodes->record);
}

double sfit_node_cpu_share(const struct sfit_record *record, const struct sfit_record_node *node)
{
	return node->cputime / sfit_positive(node->cpus * record->runtime);
}

double sfit_node_mem_share(const struct sfit_record_node *node)
{
	return node->need / sfit_positive(node->limit);
}
