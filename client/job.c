// SPDX-License-Identifier: GPL-2.0-or-later
#include "client/job.h"

#include "client/compat.h"

#include <errno.h>
#include <stdlib.h>

// Later releases name the job by a step ID.
// clang-format off
#define JOB_ARGUMENT(id) _Generic(&slurm_load_job, \
	int (*)(job_info_msg_t **, uint32_t, uint16_t): (id), \
	default: sfit_selected_job(id, NO_VAL, NO_VAL).step_id)
// clang-format on

static bool has_node(const char *node_list, const char *node)
{
	SFIT_HOSTLIST *nodes = slurm_hostlist_create(node_list);
	bool found = !nodes || slurm_hostlist_find(nodes, node) >= 0;

	if (nodes)
		slurm_hostlist_destroy(nodes);
	return found;
}

static bool is_present(const slurm_job_info_t *job, const char *node)
{
	uint32_t state = job->job_state & JOB_STATE_BASE;

	return (state == JOB_RUNNING || state == JOB_SUSPENDED) &&
	       (!node || has_node(job->nodes, node));
}

static int load_job(uint32_t job_id, uint16_t flags, job_info_msg_t **jobs)
{
	if (slurm_load_job(jobs, JOB_ARGUMENT(job_id), SHOW_ALL | SHOW_LOCAL | flags) ==
	    SLURM_SUCCESS)
		return 0;
	return errno ? errno : SLURM_ERROR;
}

int sfit_job_load(uint32_t job_id, job_info_msg_t **jobs)
{
	return load_job(job_id, 0, jobs);
}

static void add_gres(const slurm_job_info_t *job, const char *node, struct sfit_text *gres)
{
	SFIT_HOSTLIST *nodes = slurm_hostlist_create(job->nodes);
	int place = nodes ? slurm_hostlist_find(nodes, node) : -1;

	if (place >= 0 && (uint32_t)place < job->gres_detail_cnt && job->gres_detail_str[place])
		sfit_text_add(gres, job->gres_detail_str[place]);
	if (nodes)
		slurm_hostlist_destroy(nodes);
}

enum sfit_presence sfit_job_gres(uint32_t job_id, const char *node, struct sfit_text *gres)
{
	enum sfit_presence presence = SFIT_JOB_GONE;
	job_info_msg_t *jobs = NULL;
	int error = load_job(job_id, gres ? SHOW_DETAIL : 0, &jobs);

	if (error)
		return error == ESLURM_INVALID_JOB_ID ? SFIT_JOB_GONE : SFIT_JOB_NO_ANSWER;
	// The ID of an array or of a heterogeneous job brings all of its members.
	for (uint32_t i = 0; i < jobs->record_count; i++) {
		if (jobs->job_array[i].job_id != job_id || !is_present(&jobs->job_array[i], node))
			continue;
		presence = SFIT_JOB_PRESENT;
		if (gres)
			add_gres(&jobs->job_array[i], node, gres);
	}
	slurm_free_job_info_msg(jobs);
	return presence;
}

enum sfit_presence sfit_job_presence(uint32_t job_id, const char *node)
{
	return sfit_job_gres(job_id, node, NULL);
}

void sfit_node_gres(const char *node, struct sfit_text *gres)
{
	node_info_msg_t *nodes = NULL;

	if (slurm_load_node_single(&nodes, (char *)node, SHOW_ALL) != SLURM_SUCCESS)
		return;
	if (nodes->record_count == 1 && nodes->node_array[0].gres)
		sfit_text_add(gres, nodes->node_array[0].gres);
	slurm_free_node_info_msg(nodes);
}

char **sfit_node_names(const char *node_list, size_t *count)
{
	SFIT_HOSTLIST *hosts = slurm_hostlist_create(node_list);

	if (!hosts)
		return NULL;
	char **names = calloc(slurm_hostlist_count(hosts) + 1, sizeof(*names));
	for (*count = 0; names && (names[*count] = slurm_hostlist_shift(hosts));)
		++*count;
	slurm_hostlist_destroy(hosts);
	return names;
}

void sfit_node_names_free(char **names)
{
	for (char **name = names; name && *name; name++)
		free(*name);
	free(names);
}

bool sfit_job_tmp(uint32_t job_id, uint32_t *mib)
{
	job_info_msg_t *jobs = NULL;
	bool found = false;

	if (sfit_job_load(job_id, &jobs) != 0)
		return false;
	for (uint32_t i = 0; i < jobs->record_count && !found; i++)
		if ((found = jobs->job_array[i].job_id == job_id))
			*mib = jobs->job_array[i].pn_min_tmp_disk;
	slurm_free_job_info_msg(jobs);
	return found;
}
