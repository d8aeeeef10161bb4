// SPDX-License-Identifier: GPL-2.0-or-later
#include "spank/agent.h"

#include "common/util/supervisor.h"
#include "common/util/thread.h"
#include "spank/cores.h"
#include "spank/slurmd.h"

#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MAX_OPTIONS 32
#define STOPPED_POLL_MS 100

static const char *argv[MAX_OPTIONS + 5] = {SFIT_RELAY_PATH, "agent"};
static char slurm_conf_path[PATH_MAX];
static pthread_t main_thread;

static struct sfit_supervisor supervisor = {
	.command = "agent",
	.title = "the node agent",
	.consequence = "reports wait in the spool",
	.child.socket = -1,
};

static void *supervise(void *unused)
{
	for (;;) {
		const int socket = supervisor.child.socket;

		// The agent detaches from the child that was started, which must be reaped.
		poll(&(struct pollfd){.fd = socket, .events = POLLIN}, 1,
		     socket < 0 || supervisor.child.pid ? STOPPED_POLL_MS : -1);
		sfit_supervisor_tend(&supervisor, argv, slurm_conf_path);
	}
	return unused;
}

static void start_thread(void)
{
	pthread_t thread;

	if ((errno = sfit_thread_start(&thread, "sfit", NULL, supervise, NULL)))
		slurm_error(
			"sfit: the node agent will not be restarted: cannot start a thread: %m");
}

// Before Slurm 24.11, a slurmd without -D becomes a daemon after it has loaded SPANK, and so loses
// the thread. Its main thread forks at no other time. xdaemon() forks twice, so start the thread
// again after the second fork.
static void after_fork_in_child(void)
{
	static unsigned forks;

	if (pthread_equal(pthread_self(), main_thread) && ++forks == 2)
		start_thread();
}

static void prepare_spool(void)
{
	struct sfit_text why = {0};
	struct sfit_spool spool;

	if (!sfit_spool_open(&spool, sfit_slurmd_spool_path(), &why))
		slurm_error("sfit: jobs on this node may get no record: %s", sfit_text_str(&why));
	else if (!sfit_cores_save(spool.fd, &why))
		slurm_error("sfit: cores will be counted as slurm.conf has them: %s",
			    sfit_text_str(&why));
	sfit_spool_close(&spool);
	sfit_text_free(&why);
}

void sfit_agent_start(int count, char **arguments)
{
	const char *slurm_conf = sfit_slurmd_conf_path();

	if (argv[2]) // slurmd has called this before
		return;
	prepare_spool();
	argv[2] = sfit_slurmd_spool_path();
	argv[3] = sfit_slurmd_node_name();
	// slurmd frees the originals when it reads its configuration again.
	for (int i = 0; i < count && i < MAX_OPTIONS; i++)
		argv[4 + i] = strdup(arguments[i]);
	snprintf(slurm_conf_path, sizeof(slurm_conf_path), "%s", slurm_conf ? slurm_conf : "");
	sfit_supervisor_tend(&supervisor, argv, slurm_conf_path);

	main_thread = pthread_self();
	pthread_atfork(NULL, NULL, after_fork_in_child);
	start_thread();
}
