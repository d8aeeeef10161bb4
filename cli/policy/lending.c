// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/policy/lending.h"

#include "cli/files/saved_cluster.h"
#include "cli/output/memory.h"
#include "cli/policy/compare.h"
#include "client/controller.h"
#include "client/session.h"
#include "common/sizing/lenders.h"

#include <stdlib.h>
#include <string.h>

bool sfit_ask_nodes(struct sfit_heard_nodes *heard)
{
	sfit_auto_text answer = {0};
	const bool is_listed =
		!sfit_saved_cluster() &&
		sfit_controller_call(SFIT_CALL_nodes, NULL, &answer) == SFIT_ANSWER_STORED;

	for (char *rest = answer.data, *line; (line = strsep(&rest, "\n"));) {
		const char *name = strsep(&line, " ");
		struct sfit_heard_node node = {.name = sfit_string("%s", name)};

		if (line && sfit_node_status_parse(sfit_span_of(line), &node.status))
			SFIT_PUSH(heard->nodes, heard->count, node);
	}
	if (heard->count)
		qsort(heard->nodes, heard->count, sizeof(*heard->nodes), sfit_compare_names);
	return is_listed;
}

const struct sfit_heard_node *sfit_find_heard(const struct sfit_heard_nodes *heard,
					      const char *name)
{
	return heard->count ? bsearch(&name, heard->nodes, heard->count, sizeof(*heard->nodes),
				      sfit_compare_names)
			    : NULL;
}

// The nodes that do not lend, by their reason.
struct objections {
	const struct sfit_heard_nodes *heard;
	struct objection {
		const char *why;
		SFIT_HOSTLIST *hosts;
	} * list;
	size_t count;
};

static bool last_said(const char *name, struct sfit_node_status *status, void *objections)
{
	const struct sfit_heard_node *node =
		sfit_find_heard(((struct objections *)objections)->heard, name);

	if (node)
		*status = node->status;
	return node;
}

static void note_objection(const char *node, const char *why, void *context)
{
	struct objections *objections = context;
	size_t at = 0;

	while (at < objections->count && strcmp(objections->list[at].why, why) != 0)
		at++;
	if (at == objections->count)
		SFIT_PUSH(objections->list, objections->count,
			  (struct objection){sfit_string("%s", why), slurm_hostlist_create(NULL)});
	slurm_hostlist_push_host(objections->list[at].hosts, node);
}

void sfit_add_hosts(struct sfit_text *text, SFIT_HOSTLIST *hosts)
{
	char names[4096];

	slurm_hostlist_uniq(hosts);

	const bool is_cut = slurm_hostlist_ranged_string(hosts, sizeof(names), names) < 0;

	sfit_text_printf(text, "%s%s", names, is_cut ? "..." : "");
}

int64_t sfit_explain_lenders(const struct sfit_cluster *cluster,
			     const struct sfit_live_partition *partition,
			     const struct sfit_heard_nodes *heard, struct sfit_text *lines)
{
	struct objections objections = {.heard = heard};
	const int64_t smallest = sfit_smallest_lender(
		cluster, partition,
		&(struct sfit_node_source){last_said, note_objection, &objections});

	for (size_t i = 0; i < objections.count; i++) {
		sfit_add_hosts(lines, objections.list[i].hosts);
		sfit_text_add(lines, ": ");
		sfit_text_add_escaped(lines, objections.list[i].why);
		sfit_text_add(lines, "\n");
		slurm_hostlist_destroy(objections.list[i].hosts);
	}
	return smallest;
}

// The first setting of this kind with at least that value, which may apply in the partition. A NULL
// partition is any.
static const struct sfit_setting *first_setting(const struct sfit_policy *policy,
						enum sfit_setting_kind kind, int64_t least,
						const char *partition)
{
	for (size_t i = 0; i < sfit_section_count(policy); i++) {
		const struct sfit_section *section = sfit_policy_section(policy, i);
		const struct sfit_setting *setting =
			sfit_section_find(section, kind, SFIT_NO_FIELD);
		int64_t effort = INT64_MAX;

		if (setting && setting->amount >= least &&
		    (!partition || sfit_is_rule(section) ||
		     sfit_patterns_match(&section->partitions, partition, &effort)))
			return setting;
	}
	return NULL;
}

static void check_partitions(const struct sfit_policy *policy, const struct sfit_cluster *cluster,
			     struct sfit_findings *findings)
{
	struct sfit_heard_nodes heard = {0};
	const bool knows_nodes = sfit_ask_nodes(&heard);

	for (size_t i = 0; i < cluster->partition_count; i++) {
		const struct sfit_live_partition *partition = &cluster->partitions[i];
		const struct sfit_setting *setting =
			first_setting(policy, SFIT_SIZING, SFIT_SIZING_AUTO, partition->name);
		const char *why_not = sfit_why_partition_cannot_lend(partition);
		sfit_auto_text lines = {0};

		if (setting && why_not)
			sfit_text_printf(&lines, "%s\n", why_not);
		else if (setting && knows_nodes)
			sfit_explain_lenders(cluster, partition, &heard, &lines);
		for (char *rest = lines.data; setting && rest && *rest;)
			sfit_warn(findings, setting->line,
				  "sizing: auto lowers nothing in partition %s: %s",
				  partition->name, strsep(&rest, "\n"));
	}
}

static void check_requeue(const struct sfit_setting *setting, const char *name,
			  struct sfit_findings *findings)
{
	const char *plugins = slurm_conf.job_submit_plugins;

	if (setting && !slurm_conf.job_requeue)
		sfit_warn(findings, setting->line,
			  "with JobRequeue=0, %s applies only to jobs that have --requeue", name);
	if (setting && plugins && strchr(plugins, ','))
		sfit_warn(findings, setting->line,
			  "%s updates the memory of a requeued job, which another "
			  "plugin in JobSubmitPlugins=%s may refuse",
			  name, plugins);
}

void sfit_check_sizing(const struct sfit_policy *policy, const struct sfit_cluster *cluster,
		       struct sfit_findings *findings)
{
	const struct sfit_setting *lowers =
		first_setting(policy, SFIT_SIZING, SFIT_SIZING_AUTO, NULL);
	const char *why_not = sfit_why_site_cannot_lend(&slurm_conf);

	check_requeue(first_setting(policy, SFIT_RETRY, 1, NULL), "retry", findings);
	if (lowers && why_not) {
		sfit_warn(findings, lowers->line, "sizing: auto lowers nothing: %s", why_not);
	} else if (lowers) {
		check_requeue(lowers, "sizing: auto", findings);
		check_partitions(policy, cluster, findings);
	}
}
