// SPDX-License-Identifier: GPL-2.0-or-later
// `sfit-relay scratch`: stays beside slurmd, and forks a walker for each tally. Walkers are no part
// of their jobs: the time and memory of a walk are not the job's, and one that hangs holds up
// nothing.
#include "common/measure/walker.h"
#include "relay/background.h"
#include "relay/log.h"
#include "relay/node/follow.h"
#include "relay/relay.h"
#include "relay/node/scratch/walk.h"

#include <stdlib.h>
#include <sys/prctl.h>
#include <unistd.h>

static void serve(uint32_t job_id, uint32_t event, const void *context)
{
	const struct sfit_scratch_site *site = context;
	pid_t pid;

	// At once, since the site's epilog may unmount the directory.
	if (event & IN_DELETE) {
		sfit_walker_signal(&site->spool, job_id, SIGKILL);
		return;
	}
	if ((pid = fork()) < 0)
		sfit_log_error("job %u: its scratch directory is not measured: cannot fork: %m",
			       job_id);
	if (pid != 0)
		return;
	signal(SIGCHLD, SIG_DFL);
	prctl(PR_SET_NAME, "sfit-scratch");
	sfit_walk_scratch(site, job_id);
	_exit(EXIT_SUCCESS);
}

int sfit_scratch(const char *spool_path, const char *node, const char *interval_ms,
		 const char *pattern)
{
	struct sfit_scratch_site site = {.node = node,
					 .pattern = pattern,
					 .interval = fmax(strtod(interval_ms, NULL), 100) / 1000};

	sfit_log_open(SFIT_LOG_ON_NODE);
	sfit_detach(EXIT_SUCCESS);
	sfit_silence(STDOUT_FILENO);
	signal(SIGCHLD, SIG_IGN);
	if (sfit_spool_open(&site.spool, spool_path, NULL) &&
	    sfit_follow_jobs(site.spool.running_fd, IN_CREATE | IN_DELETE, serve, &site))
		return EXIT_SUCCESS;
	sfit_log_error("scratch directories are not measured: cannot watch %s: %m", spool_path);
	return EXIT_FAILURE;
}
