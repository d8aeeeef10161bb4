// SPDX-License-Identifier: GPL-2.0-or-later
#include "client/job.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>

// Later releases name the job by a step ID.
// clang-format off
#define JOB_ARGUMENT(id) _Generic(&slurm_load_job, \
	int (*)(job_info_msg_t **, uint32_t, uint16_t): (id), \
	default: sfit_selected_job(id, NO_VAL, NO_VAL).step_id)
// clang-format on

// The node's position among the job's nodes, or -1. INT_MAX if Slurm cannot read the node list.
int sfit_place_in_job(const slurm_job_info_t *job, const char *node)
{
	SFIT_HOSTLIST *nodes = slurm_hostlist_create(job->nodes);
	int place = nodes ? slurm_hostlist_find(nodes, node) : INT_MAX;

	if (nodes)
		slurm_hostlist_destroy(nodes);
	return place;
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

// The ID of an array or of a heterogeneous job brings all of its members. Returns NULL if none of
// them has that ID as its own.
static const slurm_job_info_t *find_job(const job_info_msg_t *jobs, uint32_t job_id)
{
	for (uint32_t i = 0; i < jobs->record_count; i++)
		if (jobs->job_array[i].job_id == job_id)
			return &jobs->job_array[i];
	return NULL;
}

enum sfit_presence sfit_job_gres(uint32_t job_id, const char *node, struct sfit_text *gres)
{
	job_info_msg_t *jobs = NULL;
	int error = load_job(job_id, gres ? SHOW_DETAIL : 0, &jobs);

	if (error)
		return error == ESLURM_INVALID_JOB_ID ? SFIT_JOB_GONE : SFIT_JOB_NO_ANSWER;

	const slurm_job_info_t *job = find_job(jobs, job_id);
	uint32_t state = job ? job->job_state & JOB_STATE_BASE : JOB_END;
	int place = state != JOB_RUNNING && state != JOB_SUSPENDED ? -1
		    : node					   ? sfit_place_in_job(job, node)
								   : 0;

	if (gres && place >= 0 && (uint32_t)place < job->gres_detail_cnt &&
	    job->gres_detail_str[place])
		sfit_text_add(gres, job->gres_detail_str[place]);
	slurm_free_job_info_msg(jobs);
	return place >= 0 ? SFIT_JOB_PRESENT : SFIT_JOB_GONE;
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

	if (sfit_job_load(job_id, &jobs) != 0)
		return false;

	const slurm_job_info_t *job = find_job(jobs, job_id);
	const bool found = job;

	if (found)
		*mib = job->pn_min_tmp_disk;
	slurm_free_job_info_msg(jobs);
	return found;
}
