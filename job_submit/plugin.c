// SPDX-License-Identifier: GPL-2.0-or-later
// slurmctld's entry points. A call is either one of sfit's own, or a request for the policy to
// judge.
#include "job_submit/endings.h"
#include "job_submit/enforce.h"
#include "job_submit/intake.h"
#include "job_submit/slurmctld.h"

const char plugin_name[] = "sfit job submit plugin";
const char plugin_type[] = "job_submit/sfit";
const uint32_t plugin_version = SLURM_VERSION_NUMBER;

#if SFIT_MODIFY_HAS_MESSAGE
#define MESSAGE_PARAMETER , char **err_msg
#define MESSAGE err_msg
#else
#define MESSAGE_PARAMETER
#define MESSAGE NULL
#endif

int init(void);
void fini(void);
int job_submit(job_desc_msg_t *desc, uint32_t submit_uid, char **err_msg);
int job_modify(job_desc_msg_t *desc, void *job_record, uint32_t submit_uid MESSAGE_PARAMETER);

// Never fails: slurmctld would exit.
int init(void)
{
	sfit_enforce_start();
	sfit_intake_start();
	return SLURM_SUCCESS;
}

// Runs when a reconfigure drops the plugin, but not when slurmctld exits.
void fini(void)
{
	sfit_intake_stop();
	sfit_enforce_stop();
}

int job_submit(job_desc_msg_t *desc, uint32_t submit_uid, char **err_msg)
{
	int answer = SLURM_SUCCESS;

	if (sfit_intake_claims(desc, submit_uid, err_msg, &answer) ||
	    sfit_endings_claim(desc, submit_uid, err_msg, &answer))
		return answer;
	return sfit_enforce_submit(desc, submit_uid, err_msg);
}

int job_modify(job_desc_msg_t *desc, void *job_record, uint32_t submit_uid MESSAGE_PARAMETER)
{
	return sfit_enforce_update(desc, job_record, submit_uid, MESSAGE);
}
