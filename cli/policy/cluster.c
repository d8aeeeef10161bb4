// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/policy/cluster.h"

#include "client/describe.h"
#include "client/session.h"
#include "common/policy/cluster/description.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#define TIMEOUT_MICROSECONDS 1900000

// libslurm retries for as long as slurm.conf says and cannot be interrupted. So a child process
// sends the RPC, and a timer kills the child.
static bool answers_in_time(void)
{
	int status = -1;

	fflush(NULL);
	pid_t pid = fork();

	if (pid == 0) {
		struct itimerval timeout = {.it_value = {TIMEOUT_MICROSECONDS / 1000000,
							 TIMEOUT_MICROSECONDS % 1000000}};
		license_info_msg_t *answer; // a small RPC that only an active slurmctld answers

		signal(SIGALRM, SIG_DFL);
		setitimer(ITIMER_REAL, &timeout, NULL);
		dup2(open("/dev/null", O_WRONLY | O_CLOEXEC), STDERR_FILENO);
		_exit(!sfit_client_init(NULL) ||
		      slurm_load_licenses(0, &answer, 0) != SLURM_SUCCESS);
	}
	if (pid > 0)
		TEMP_FAILURE_RETRY(waitpid(pid, &status, 0));
	return status == 0;
}

bool sfit_controller_answers(void)
{
	static bool has_asked, answers;

	if (!has_asked)
		answers = answers_in_time() && sfit_client_init(NULL);
	has_asked = true;
	return answers;
}

struct sfit_cluster *sfit_ask_cluster(struct sfit_text *why)
{
	struct sfit_describer describer = {0};
	struct sfit_cluster *cluster = NULL;
	struct sfit_text text = {0};

	if (!sfit_controller_answers())
		sfit_fail(why, "no Slurm controller answers; see \"scontrol ping\"");
	else if (sfit_describe_cluster(&describer, &text, why) &&
		 !(cluster = sfit_description_read(text.data, text.length)))
		sfit_fail(why, "cannot make sense of the controller's description of the cluster");
	sfit_describer_free(&describer);
	sfit_text_free(&text);
	return cluster;
}
