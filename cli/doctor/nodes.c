// SPDX-License-Identifier: GPL-2.0-or-later
// Compares the nodes that Slurm can use with those whose agent has called the controller.
#include "cli/doctor/checks.h"
#include "cli/output/memory.h"

#include <string.h>

// A node's agent calls at once when slurmd starts.
#define STARTING_SECONDS 30

#define UNUSABLE_FLAGS                                                                             \
	(NODE_STATE_DRAIN | NODE_STATE_FAIL | NODE_STATE_NO_RESPOND | NODE_STATE_POWERED_DOWN |    \
	 NODE_STATE_POWERING_UP | NODE_STATE_POWERING_DOWN)

// After a restart of slurmctld, a slurmd that was already running waits for its send slot.
static bool should_have_called(const node_info_t *node, time_t uptime, time_t silent_after)
{
	const uint32_t state = node->node_state & NODE_STATE_BASE;
	const time_t running_for = time(NULL) - node->slurmd_start_time;

	return node->name && !(node->node_state & UNUSABLE_FLAGS) &&
	       (state == NODE_STATE_IDLE || state == NODE_STATE_MIXED ||
		state == NODE_STATE_ALLOCATED) &&
	       running_for > STARTING_SECONDS && (uptime >= silent_after || running_for <= uptime);
}

bool sfit_each_silent_node(const struct sfit_status *status, const struct sfit_heard_nodes *heard,
			   void (*visit)(const char *name, void *context), void *context)
{
	const time_t uptime = sfit_status_number(status, "uptime");
	const time_t silent_after = sfit_status_number(status, "silent_after");
	node_info_msg_t *nodes;

	if (slurm_load_node(0, &nodes, SHOW_ALL | SHOW_LOCAL) != SLURM_SUCCESS)
		return false;
	for (uint32_t i = 0; i < nodes->record_count; i++) {
		const node_info_t *node = &nodes->node_array[i];

		if (should_have_called(node, uptime, silent_after) &&
		    !sfit_find_heard(heard, node->name))
			visit(node->name, context);
	}
	slurm_free_node_info_msg(nodes);
	return true;
}

static void add_host(const char *name, void *hosts)
{
	slurm_hostlist_push_host(hosts, name);
}

// Says nothing of an empty list.
static void name_nodes(enum sfit_grade grade, struct sfit_diagnosis *diagnosis, const char *fix,
		       const char *finding, SFIT_HOSTLIST *hosts)
{
	sfit_auto_text names = {0};

	sfit_add_hosts(&names, hosts);
	if (slurm_hostlist_count(hosts))
		sfit_diagnose(grade, diagnosis, fix, "%d node(s) %s: %s",
			      slurm_hostlist_count(hosts), finding, sfit_text_str(&names));
}

// Gives one finding for each reason.
static void check_recording(struct sfit_diagnosis *diagnosis, const struct sfit_heard_nodes *heard)
{
	bool *is_named = sfit_alloc(heard->count, sizeof(*is_named));

	for (size_t first = 0; first < heard->count; first++) {
		const char *why = heard->nodes[first].status.can.why_not_lend;

		if (heard->nodes[first].status.can.records || is_named[first])
			continue;

		SFIT_HOSTLIST *hosts = slurm_hostlist_create(NULL);

		for (size_t i = first; i < heard->count; i++) {
			const struct sfit_abilities *can = &heard->nodes[i].status.can;

			if (!can->records && strcmp(can->why_not_lend, why) == 0) {
				add_host(heard->nodes[i].name, hosts);
				is_named[i] = true;
			}
		}
		name_nodes(SFIT_GRADE_PROBLEM, diagnosis, "Run \"sfit doctor\" there, as root.",
			   *why ? sfit_string("cannot record jobs (%s)", why)
				: "cannot record jobs",
			   hosts);
		slurm_hostlist_destroy(hosts);
	}
}

static void check_versions(struct sfit_diagnosis *diagnosis, const struct sfit_heard_nodes *heard)
{
	SFIT_HOSTLIST *hosts = slurm_hostlist_create(NULL);

	for (size_t i = 0; i < heard->count; i++)
		if (strcmp(heard->nodes[i].status.version, PACKAGE_VERSION) != 0)
			add_host(heard->nodes[i].name, hosts);
	name_nodes(SFIT_GRADE_WARNING, diagnosis, "Install the same release, and restart slurmd.",
		   "run another sfit than " PACKAGE_VERSION, hosts);
	slurm_hostlist_destroy(hosts);
}

void sfit_doctor_check_nodes(struct sfit_diagnosis *diagnosis, const struct sfit_status *status)
{
	SFIT_HOSTLIST *silent = slurm_hostlist_create(NULL);
	struct sfit_heard_nodes heard = {0};

	if (sfit_ask_nodes(&heard) && sfit_each_silent_node(status, &heard, add_host, silent)) {
		sfit_passed(diagnosis, "The controller hears from the agents of %zu node(s).",
			    heard.count);
		if (sfit_status_number(status, "uptime") <
		    sfit_status_number(status, "silent_after"))
			sfit_not_checked(
				diagnosis,
				"Silent nodes whose slurmd started before slurmctld, which "
				"has been up for less than %s s.",
				sfit_status_value(status, "silent_after"));
		name_nodes(SFIT_GRADE_WARNING, diagnosis,
			   "Install this release of sfit there, and restart slurmd. Lines with "
			   "\"sfit\" in its log name other causes.",
			   "are up, but sfit's agent there has not been heard from", silent);
		check_recording(diagnosis, &heard);
		check_versions(diagnosis, &heard);
	} else {
		sfit_not_checked(diagnosis, "The controller does not list its nodes.");
	}
	slurm_hostlist_destroy(silent);
}
