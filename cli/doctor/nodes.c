// SPDX-License-Identifier: GPL-2.0-or-later
// Compares the nodes that Slurm can use with those whose agent has called the controller.
#include "cli/doctor/checks.h"
#include "cli/policy/lending.h"

#include <string.h>

// A node's agent calls at once when slurmd starts.
#define STARTING_SECONDS 30

#define UNUSABLE_FLAGS                                                                             \
	(NODE_STATE_DRAIN | NODE_STATE_FAIL | NODE_STATE_NO_RESPOND | NODE_STATE_POWERED_DOWN |    \
	 NODE_STATE_POWERING_UP | NODE_STATE_POWERING_DOWN)

struct lists {
	SFIT_HOSTLIST *silent, *not_recording, *other_version;
};

static bool should_have_called(const node_info_t *node)
{
	const uint32_t state = node->node_state & NODE_STATE_BASE;

	return node->name && !(node->node_state & UNUSABLE_FLAGS) &&
	       (state == NODE_STATE_IDLE || state == NODE_STATE_MIXED ||
		state == NODE_STATE_ALLOCATED) &&
	       time(NULL) - node->slurmd_start_time > STARTING_SECONDS;
}

static void sort_nodes(const node_info_msg_t *nodes, const struct sfit_heard_nodes *heard,
		       const struct lists *lists)
{
	for (size_t i = 0; i < heard->count; i++) {
		const struct sfit_heard_node *node = &heard->nodes[i];

		if (!node->status.can.records)
			slurm_hostlist_push_host(lists->not_recording, node->name);
		if (strcmp(node->status.version, PACKAGE_VERSION) != 0)
			slurm_hostlist_push_host(lists->other_version, node->name);
	}
	for (uint32_t i = 0; i < nodes->record_count; i++) {
		const node_info_t *node = &nodes->node_array[i];

		if (should_have_called(node) && !sfit_find_heard(heard, node->name))
			slurm_hostlist_push_host(lists->silent, node->name);
	}
}

// Says nothing of an empty list.
static void name_nodes(enum sfit_grade grade, struct sfit_diagnosis *diagnosis, const char *fix,
		       const char *finding, SFIT_HOSTLIST *hosts)
{
	struct sfit_text names = {0};

	sfit_add_hosts(&names, hosts);
	if (slurm_hostlist_count(hosts))
		sfit_diagnose(grade, diagnosis, fix, "%d node(s) %s: %s",
			      slurm_hostlist_count(hosts), finding, sfit_text_str(&names));
	sfit_text_free(&names);
}

static void report(struct sfit_diagnosis *diagnosis, const struct sfit_status *status,
		   const struct lists *lists)
{
	sfit_passed(diagnosis, "The controller hears from the agents of %s node(s).",
		    sfit_status_value(status, "nodes"));
	if (sfit_status_number(status, "uptime") < sfit_status_number(status, "silent_after"))
		sfit_not_checked(diagnosis,
				 "Silent nodes: slurmctld has been up for less than %s s.",
				 sfit_status_value(status, "silent_after"));
	else
		name_nodes(SFIT_GRADE_WARNING, diagnosis,
			   "Install this release of sfit there, and restart slurmd. Lines with "
			   "\"sfit\" in its log name other causes.",
			   "are up, but sfit's agent there has not been heard from", lists->silent);
	name_nodes(SFIT_GRADE_PROBLEM, diagnosis,
		   "See that SlurmdSpoolDir there has room and can be written.",
		   "cannot record jobs", lists->not_recording);
	name_nodes(SFIT_GRADE_WARNING, diagnosis, "Install the same release, and restart slurmd.",
		   "run another sfit than " PACKAGE_VERSION, lists->other_version);
}

void sfit_doctor_check_nodes(struct sfit_diagnosis *diagnosis, const struct sfit_status *status)
{
	const struct lists lists = {slurm_hostlist_create(NULL), slurm_hostlist_create(NULL),
				    slurm_hostlist_create(NULL)};
	struct sfit_heard_nodes heard = {0};
	node_info_msg_t *nodes;

	if (sfit_ask_nodes(&heard) && slurm_load_node(0, &nodes, SHOW_ALL) == SLURM_SUCCESS) {
		sort_nodes(nodes, &heard, &lists);
		report(diagnosis, status, &lists);
		slurm_free_node_info_msg(nodes);
	} else {
		sfit_not_checked(diagnosis, "The controller does not list its nodes.");
	}
	slurm_hostlist_destroy(lists.silent);
	slurm_hostlist_destroy(lists.not_recording);
	slurm_hostlist_destroy(lists.other_version);
	sfit_pool_free(&heard.pool);
}
