// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/sizing/lenders.h"

const char *sfit_why_site_cannot_lend(const slurm_conf_t *conf)
{
	const char *later_plugins = sfit_plugins_after_sfit(conf->job_submit_plugins);

	if (conf->job_acct_oom_kill || conf->vsize_factor)
		return "OverMemoryKill or VSizeFactor in slurm.conf would hold a job to its "
		       "reservation";
	if (!later_plugins || *later_plugins)
		return "sfit is not the last of JobSubmitPlugins, so another plugin would judge "
		       "the lower amount";
	return NULL;
}

const char *sfit_why_partition_cannot_lend(const struct sfit_live_partition *partition)
{
	if (!partition || partition->has_unknown_nodes || !partition->nodes)
		return "the partition's nodes are not known";
	if (partition->shares_memory)
		return "memory is not a consumable resource (SelectTypeParameters)";
	if (partition->slurm.unit == SFIT_UNIT_NODE)
		return "the partition gives each job whole nodes";
	return NULL;
}

struct search {
	const struct sfit_node_source *source;
	int64_t smallest;
	bool has_objection;
};

static bool ask_node(const struct sfit_live_node *node, void *context)
{
	struct search *search = context;
	const struct sfit_node_source *source = search->source;
	struct sfit_node_status status;
	const char *why = NULL;

	if (node->is_unusable)
		return true;
	if (!search->smallest || node->shape->mem < search->smallest)
		search->smallest = node->shape->mem;
	if (!source->last_said(node->name, &status, source->context))
		why = "sfit's agent there has not been heard from";
	else if (!status.can.lends)
		why = *status.can.why_not_lend ? status.can.why_not_lend
					       : "sfit there is an older release";
	search->has_objection |= why != NULL;
	if (why && source->objects)
		source->objects(node->name, why, source->context);
	return !why || source->objects;
}

int64_t sfit_smallest_lender(const struct sfit_cluster *cluster,
			     const struct sfit_live_partition *partition,
			     const struct sfit_node_source *source)
{
	struct search search = {.source = source};
	const bool knows_all =
		partition->nodes && sfit_each_node(cluster, partition->nodes, ask_node, &search);

	return knows_all && !search.has_objection ? search.smallest : 0;
}
