// SPDX-License-Identifier: GPL-2.0-or-later
/* The policy side of the plugin: holds submissions and updates to sfit.yaml. */
#pragma once

#include "job_submit/slurmctld.h"

struct sfit_text;

/*
 * Loads sfit.yaml from beside slurm.conf, or else the last good policy from
 * StateSaveLocation/sfit/policy.yaml, and starts to watch it. Faults are logged.
 */
void sfit_enforce_start(void);
void sfit_enforce_stop(void);

/*
 * Both return SLURM_SUCCESS or a Slurm error code, and append what the user should read to
 * *err_msg, unless err_msg is NULL. They may run in several threads at once, and never block.
 */
int sfit_enforce_submit(job_desc_msg_t *desc, uint32_t submit_uid, char **err_msg);
int sfit_enforce_update(job_desc_msg_t *desc, void *job_record, uint32_t submit_uid,
			char **err_msg);

/*
 * Appends these words, and the answer to a question of common/protocol/questions.h, if it is one:
 *
 *	policy=DIGEST   of the policy in force, or "none"
 *	file=ok         what became of the file on disk: also "missing", or "rejected" with
 *	                cause=unreadable, unsafe or mistakes
 *	cluster=ok      its description: also "missing", "stale" or "damaged"
 *	mode=enforce    with a policy: also "warn" or "log"
 *	since=SECONDS   with a policy: when it was loaded
 *	kinds=N runs=N  in the history
 */
void sfit_enforce_status(const char *question, struct sfit_text *out);
