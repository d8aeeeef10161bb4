// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/doctor/checks.h"
#include "cli/doctor/slurm_files.h"
#include "common/node/outbox.h"
#include "common/node/spool.h"

#include <errno.h>
#include <unistd.h>

static void check_spool(struct sfit_diagnosis *diagnosis, const char *spool)
{
	struct sfit_text path = {0};
	size_t count = 0;
	time_t oldest = 0;

	sfit_text_printf(&path, "%s/" SFIT_SPOOL_OUTBOX, spool);
	const char *outbox = sfit_text_str(&path);
	bool usable = sfit_outbox_backlog(outbox, &count, &oldest) && access(outbox, W_OK) == 0;

	if (!usable && errno == EACCES)
		sfit_not_checked(diagnosis, "Only root can look into %s.", spool);
	else if (!usable)
		sfit_problem(diagnosis, "Let slurmd write there, or remove what is in the way.",
			     "The spool %s is unusable: %m.", outbox);
	else if (count && oldest >= SFIT_BACKLOG_SECONDS)
		sfit_problem(diagnosis,
			     "Lines with \"sfit\" in slurmd's log name the cause. Each job's end "
			     "sends them again.",
			     "%zu report(s) wait in %s, the oldest for %lld s.", count, outbox,
			     (long long)oldest);
	else
		sfit_passed(diagnosis, "%s has no backlog.", spool);
	sfit_text_free(&path);
}

void sfit_doctor_check_spools(struct sfit_diagnosis *diagnosis)
{
	glob_t spools = sfit_find_spools();

	if (!spools.gl_pathc)
		sfit_not_checked(diagnosis, "This host has no node's spool.");
	for (size_t i = 0; i < spools.gl_pathc; i++)
		check_spool(diagnosis, spools.gl_pathv[i]);
	globfree(&spools);
}
