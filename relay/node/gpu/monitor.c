// SPDX-License-Identifier: GPL-2.0-or-later
// `sfit-relay monitor`: stays beside slurmd, and forks a reader for each request of a job. It
// touches no driver itself. common/measure/monitored.h has the files.
#include "common/measure/monitored.h"
#include "relay/background.h"
#include "relay/log.h"
#include "relay/node/gpu/reader.h"
#include "relay/node/follow.h"
#include "relay/relay.h"

#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <unistd.h>

static void serve(uint32_t job_id, uint32_t event, const void *monitor)
{
	pid_t pid;

	(void)event;
	if ((pid = fork()) < 0)
		sfit_log_error("job %u: its GPUs are not measured: cannot fork: %m", job_id);
	if (pid != 0)
		return;
	signal(SIGCHLD, SIG_DFL);
	prctl(PR_SET_NAME, "sfit-gpus");
	sfit_read_gpus(monitor, job_id);
	_exit(EXIT_SUCCESS);
}

// The lock shows that a monitor runs.
static bool take_lock(int directory)
{
	const int devices = openat(directory, SFIT_MONITOR_DEVICES, O_RDONLY | O_CLOEXEC);

	return devices >= 0 && fcntl(devices, F_SETLK, &(struct flock){.l_type = F_RDLCK}) == 0;
}

int sfit_monitor(const char *spool_path, const char *node, const char *interval_ms)
{
	struct sfit_monitor monitor = {-1, node, fmax(strtod(interval_ms, NULL), 100) / 1000};
	struct sfit_spool spool;

	sfit_log_open(SFIT_LOG_ON_NODE);
	sfit_detach(EXIT_SUCCESS);
	sfit_silence(STDOUT_FILENO);
	signal(SIGCHLD, SIG_IGN);
	if (sfit_spool_open(&spool, spool_path, NULL) &&
	    (monitor.directory = sfit_monitored_open(&spool)) >= 0)
		sfit_spool_close(&spool);
	if (monitor.directory >= 0 && take_lock(monitor.directory) &&
	    sfit_follow_jobs(monitor.directory, IN_CLOSE_WRITE, serve, &monitor))
		return EXIT_SUCCESS;
	sfit_log_error("GPUs are not measured: cannot watch %s/" SFIT_SPOOL_GPUS ": %m",
		       spool_path);
	return EXIT_FAILURE;
}
