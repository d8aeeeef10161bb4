// SPDX-License-Identifier: GPL-2.0-or-later
// slurmctld's entry points. A call is either one of sfit's own, or a request for the policy to
// judge.
#include "job_submit/cache/current.h"
#include "job_submit/cache/history.h"
#include "job_submit/cache/nodes.h"
#include "job_submit/cache/owners.h"
#include "job_submit/calls.h"
#include "job_submit/journal.h"
#include "job_submit/log.h"
#include "job_submit/submit.h"
#include "job_submit/update.h"

#include <stdio.h>
#include <sys/stat.h>

const char plugin_name[] = "sfit job submit plugin";
const char plugin_type[] = "job_submit/sfit";
const uint32_t plugin_version = SLURM_VERSION_NUMBER;

// They start in this order, and stop in reverse.
static struct sfit_worker *const workers[] = {
	&sfit_log_worker,     &sfit_owners_worker, &sfit_history_worker,
	&sfit_cluster_worker, &sfit_policy_worker, &sfit_journal_worker,
};

static void set_paths(void)
{
	struct sfit_text directory = {0};

	snprintf(sfit_paths.slurm_conf, PATH_MAX, "%s",
		 slurm_conf.slurm_conf ? slurm_conf.slurm_conf : "");
	snprintf(sfit_paths.state, PATH_MAX, "%s", slurm_conf.state_save_location);
	sfit_text_printf(&directory, "%s/sfit", sfit_paths.state);
	if (mkdir(sfit_text_str(&directory), 0700) != 0 && errno != EEXIST)
		slurm_error("sfit: cannot create %s: %m", sfit_text_str(&directory));
	sfit_text_free(&directory);
}

// Never fails: slurmctld would exit.
int init(void)
{
	sfit_loaded_at = sfit_clock_ms();
	set_paths();
	for (size_t i = 0; i < SFIT_COUNT(workers); i++) {
		if (workers[i] != &sfit_journal_worker || sfit_has_slurmdbd())
			sfit_worker_start(workers[i]);
		else
			slurm_info(
				"sfit: there is no slurmdbd to write to (AccountingStorageType), "
				"so jobs get no record");
	}
	return SLURM_SUCCESS;
}

// Runs when a reconfigure drops the plugin, but not when slurmctld exits.
void fini(void)
{
	for (size_t i = SFIT_COUNT(workers); i--;)
		sfit_worker_stop(workers[i]);
	sfit_live_table_clear(&sfit_live_table);
}

int job_submit(job_desc_msg_t *desc, uint32_t submit_uid, char **err_msg)
{
	const int code = sfit_answer_call(desc, submit_uid, err_msg);

	return code != SLURM_SUCCESS ? code : sfit_handle_submission(desc, submit_uid, err_msg);
}

int job_modify(job_desc_msg_t *desc, void *job_record, uint32_t submit_uid SFIT_MESSAGE_PARAMETER)
{
	return sfit_handle_update(desc, job_record, submit_uid, SFIT_MESSAGE);
}
