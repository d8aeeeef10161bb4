// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/policy/cluster/cluster.h"

#include "common/policy/job/hosts.h"
#include "common/policy/job/pattern.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define ALTERNATES_MAX 16

// Partitions, nodes and reservations all have their name as their first member.
int sfit_compare_names(const void *a, const void *b)
{
	return strcmp(*(const char *const *)a, *(const char *const *)b);
}

#define SORT(array, count)                                                                         \
	((count) ? qsort(array, count, sizeof(*(array)), sfit_compare_names) : (void)0)
#define FIND(name, array, count)                                                                   \
	(cluster && (name) && (count)                                                              \
		 ? bsearch(&(name), array, count, sizeof(*(array)), sfit_compare_names)            \
		 : NULL)

void sfit_cluster_sort(struct sfit_cluster *cluster)
{
	SORT(cluster->partitions, cluster->partition_count);
	SORT(cluster->nodes, cluster->node_count);
	SORT(cluster->reservations, cluster->reservation_count);
}

const struct sfit_live_partition *sfit_cluster_partition(const struct sfit_cluster *cluster,
							 const char *name)
{
	return FIND(name, cluster->partitions, cluster->partition_count);
}

const struct sfit_live_node *sfit_cluster_node(const struct sfit_cluster *cluster, const char *name)
{
	return FIND(name, cluster->nodes, cluster->node_count);
}

struct node_walk {
	const struct sfit_cluster *cluster;
	bool (*visit)(const struct sfit_live_node *node, void *context);
	void *context;
};

static bool visit_host(const char *host, size_t length, void *context)
{
	const struct node_walk *walk = context;
	char name[256];

	snprintf(name, sizeof(name), "%.*s", (int)length, host);

	const struct sfit_live_node *node = sfit_cluster_node(walk->cluster, name);

	return node && walk->visit(node, walk->context);
}

bool sfit_each_node(const struct sfit_cluster *cluster, const char *hosts,
		    bool (*visit)(const struct sfit_live_node *node, void *context), void *context)
{
	return sfit_each_host(hosts, visit_host, &(struct node_walk){cluster, visit, context});
}

const char *sfit_reservation_partition(const struct sfit_cluster *cluster, const char *reservation)
{
	const struct sfit_live_reservation *found =
		FIND(reservation, cluster->reservations, cluster->reservation_count);

	return found ? found->partition : NULL;
}

const char *sfit_cluster_destination(const struct sfit_cluster *cluster, const char *partition)
{
	const char *name = partition;

	for (int step = 0; step < ALTERNATES_MAX; step++) {
		const struct sfit_live_partition *live = sfit_cluster_partition(cluster, name);

		if (!live)
			break;
		if (live->state == SFIT_UP || live->state == SFIT_DOWN)
			return name;
		name = live->alternate;
	}
	return partition;
}

void sfit_describe_slurm_settings(struct sfit_text *text, const struct sfit_live_partition *live)
{
	const struct sfit_slurm_settings *slurm = &live->slurm;
	const struct {
		const char *key;
		enum sfit_field field;
		int64_t amount;
	} settings[] = {
		{"DefaultTime", SFIT_TIME, live->has_default_time ? slurm->default_time : 0},
		{"MaxTime", SFIT_TIME, live->max_time},
		{"MinNodes", SFIT_NODES, live->min_nodes},
		{"MaxNodes", SFIT_NODES, live->max_nodes},
		{"DefMemPerNode", SFIT_MEM, slurm->default_mem},
		{"DefMemPerCPU", SFIT_MEM, slurm->default_mem_per_cpu},
		{"DefMemPerGPU", SFIT_MEM, slurm->default_mem_per_gpu},
		{"MaxMemPerCPU", SFIT_MEM, slurm->max_mem_per_cpu},
		{"DefCpuPerGPU", SFIT_CPUS, slurm->default_cpus_per_gpu},
	};
	const char *before = "";

	for (size_t i = 0; i < SFIT_COUNT(settings); i++) {
		if (settings[i].amount && settings[i].amount != SFIT_UNLIMITED) {
			sfit_text_printf(
				text, "%s%s=%s", before, settings[i].key,
				sfit_field_format(settings[i].field, settings[i].amount).text);
			before = " ";
		}
	}
	if (slurm->unit == SFIT_UNIT_NODE)
		sfit_text_printf(text, "%sOverSubscribe=EXCLUSIVE", before);
}

void sfit_cluster_free(struct sfit_cluster *cluster)
{
	if (!cluster)
		return;
	sfit_pool_free(&cluster->pool);
	free(cluster);
}

// Slurm accepts a plugin's name with its type in front.
const char *sfit_plugins_after_sfit(const char *plugins)
{
	const char *name;
	size_t length;

	while (plugins && (name = sfit_next_item(&plugins, &length)))
		if (sfit_list_has("sfit,job_submit/sfit", name, length))
			return plugins + strspn(plugins, ",");
	return NULL;
}
