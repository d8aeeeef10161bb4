// SPDX-License-Identifier: GPL-2.0-or-later
// What slurmctld knows of a job. This needs slurm_init() or sfit_client_init() first.
#pragma once

#include "client/compat.h"
#include "common/util/text.h"

enum sfit_presence { SFIT_JOB_PRESENT, SFIT_JOB_GONE, SFIT_JOB_NO_ANSWER };

// Whether the job can still start a step on `node`, or on any node if that is NULL. A job that is
// COMPLETING cannot, and it keeps that state for minutes if slurmd was killed meanwhile.
enum sfit_presence sfit_job_presence(uint32_t job_id, const char *node);

// Likewise. If the job is present, `gres` gets what it has on that node, such as "gpu:2(IDX:0,3)".
enum sfit_presence sfit_job_gres(uint32_t job_id, const char *node, struct sfit_text *gres);

// Adds the node's GRES, such as "gpu:a100:4(S:0-1)"; nothing if there is no answer.
void sfit_node_gres(const char *node, struct sfit_text *gres);

// Expands a node list into names that end with NULL. NULL if it cannot be read.
char **sfit_node_names(const char *node_list, size_t *count);
void sfit_node_names_free(char **names);

// Returns 0 or Slurm's error code.
int sfit_job_load(uint32_t job_id, job_info_msg_t **jobs);

// The job's --tmp, which is 0 if it named none. False if there is no answer.
bool sfit_job_tmp(uint32_t job_id, uint32_t *mib);

// The place of a node in the job's node list, from 0; -1 if it is not there.
int sfit_place_in_job(const slurm_job_info_t *job, const char *node);
