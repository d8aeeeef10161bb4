// SPDX-License-Identifier: GPL-2.0-or-later
// What an update does to a job whose reservation was lowered. The checks at submission hold only
// for the job as it was then, so an update that could undo them also puts its memory back to the
// request.
#pragma once

#include "job_submit/slurmctld.h"

#include <stdint.h>

// Whether sfit_put_back() could act on this update. `fields` are those that the update sets.
bool sfit_may_end_lowering(const job_desc_msg_t *update, uint64_t fields);

// What the job may use with that pn_min_memory: its request, if that counts as lowered, or else
// `memory` itself. `job` is slurmctld's copy.
uint64_t sfit_memory_asked(const job_desc_msg_t *job, uint64_t memory);

// May set the update's memory. Returns NULL, or why the update must be refused.
const char *sfit_put_back(job_desc_msg_t *update, uint64_t fields, const job_desc_msg_t *job,
			  bool has_started);
