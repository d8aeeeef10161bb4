// SPDX-License-Identifier: GPL-2.0-or-later
#include "spank/farewell.h"

#include "common/util/clock.h"
#include "common/util/spawn.h"
#include "spank/slurmd.h"
#include "spank/srun.h"
#include "spank/summary.h"

#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#define ADVICE_WAIT_MS 3000
#define COMMAND_WAIT_MS 15000 // a little longer than `sfit --wait` waits
#define POLL_MS 20

void sfit_end_log(const struct sfit_tally *tally, uint32_t job_id, int script_status)
{
	struct sfit_text line = {0}, said = {0}, table = {0};
	struct sfit_node_report report;

	sfit_summary_report(tally, job_id, sfit_slurmd_node_name(), &report);
	report.curves.length = 0;
	report.step_list.count = 0;
	sfit_node_report_format(&report, &line);
	sfit_spawn_and_wait((const char *[]){SFIT_RELAY_PATH, "advise", sfit_text_str(&line),
					     script_status ? "1" : "0", NULL},
			    sfit_slurmd_conf_path(), ADVICE_WAIT_MS, &said);
	// Anything but options is the reason why there are none.
	sfit_summary_format(tally, &report, *sfit_text_str(&said) == '-' ? said.data : "", &table);
	slurm_spank_log("%s", sfit_text_str(&table));
	sfit_text_free(&line);
	sfit_text_free(&said);
	sfit_text_free(&table);
}

// salloc puts its job's ID into its own environment. Within another job it inherits one.
static unsigned long inherited_job;

static unsigned long job_in_environment(void)
{
	const char *id = getenv("SLURM_JOB_ID");

	return id ? strtoul(id, NULL, 10) : 0;
}

void sfit_session_begins(void)
{
	inherited_job = job_in_environment();
}

// The command's output goes where salloc's own messages go. Returns 0 if it is not installed.
static pid_t start_command(unsigned long job_id)
{
	const char *cluster = getenv("SLURM_CLUSTER_NAME");
	char job[24];
	const char *argv[] = {SFIT_COMMAND_PATH,     "--wait", job,
			      cluster ? "-M" : NULL, cluster,  NULL};
	posix_spawn_file_actions_t actions;
	pid_t pid = 0;

	snprintf(job, sizeof(job), "%lu", job_id);
	posix_spawn_file_actions_init(&actions);
	if (posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO) ||
	    posix_spawn(&pid, argv[0], &actions, NULL, (char *const *)argv, environ))
		pid = 0;
	posix_spawn_file_actions_destroy(&actions);
	return pid;
}

// Unless it is asked to, salloc keeps only a person waiting for the record, not a script.
void sfit_session_ends(const struct sfit_spank_options *options, bool summary_asked)
{
	const unsigned long job_id = job_in_environment();

	if (job_id == inherited_job ||
	    !(summary_asked ||
	      (options->session_summary && isatty(STDERR_FILENO) && !sfit_srun_option("quiet"))))
		return;

	const int64_t deadline = sfit_clock_ms() + COMMAND_WAIT_MS;
	const pid_t pid = start_command(job_id);

	while (pid && waitpid(pid, NULL, WNOHANG) == 0) {
		if (!sfit_clock_until(deadline))
			kill(pid, SIGKILL);
		sfit_clock_pause(POLL_MS);
	}
}
