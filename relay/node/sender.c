// SPDX-License-Identifier: GPL-2.0-or-later
#include "relay/node/sender.h"

#include "client/job.h"
#include "client/plugins.h"
#include "common/lending/watched.h"
#include "common/measure/finish.h"
#include "common/util/clock.h"
#include "common/util/file.h"
#include "relay/background.h"
#include "relay/log.h"
#include "relay/node/lending.h"
#include "relay/node/outbox.h"
#include "relay/node/running.h"

#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/statvfs.h>
#include <unistd.h>

#define MAX_CALLERS 256
#define FIRST_RETRY_MS 1000
#define LONGEST_RETRY_MS 60000
#define MOST_FAILURES 15 // about ten minutes of retries

// A sweep sends the reports that no step has asked to have sent, and reports the jobs that left
// the node without a report.
#define SWEEP_EVERY_MS 15000

// A job may hold a node for days without a step there. After this long, ask slurmctld about it
// only in every 20th sweep.
#define LONG_IDLE_SECONDS 120
#define SWEEPS_PER_LONG_IDLE 20

// Each step loads the plugin anew, so it can go while slurmd and this agent run on. An upgrade may
// remove it for a moment, so one sweep without it is not enough.
#define SWEEPS_UNTIL_REMOVED 2

static unsigned sweeps;
static bool controller_is_silent; // in this sweep

static unsigned sweeps_without_plugin; // in a row
static const char *why_not_lend;
static unsigned failed_retries;
static int64_t next_retry; // 0 unless a report is left in an outbox

static bool has_left(uint32_t job_id, const char *node, double idle)
{
	enum sfit_presence presence;

	if (controller_is_silent || (idle > LONG_IDLE_SECONDS && sweeps % SWEEPS_PER_LONG_IDLE))
		return false;
	presence = sfit_job_presence(job_id, node);
	controller_is_silent = presence == SFIT_JOB_NO_ANSWER;
	return presence == SFIT_JOB_GONE;
}

static void report_abandoned_jobs(const struct sfit_this_node *node, sfit_has_left *test)
{
	struct sfit_spool spool;
	size_t count = 0;

	controller_is_silent = false;
	if (sfit_spool_open(&spool, node->spool_path, NULL))
		count = sfit_finish_abandoned(&spool, node->name, test);
	if (count)
		sfit_log_info("jobs that left this node without a report, and get one now: %zu",
			      count);
	sweeps += !controller_is_silent;
	sfit_spool_close(&spool);
}

// A spool that another user could write to is not opened, and so nothing in it is sent.
static int send_from(const char *spool_path)
{
	struct sfit_spool spool;
	const int answer = sfit_spool_open(&spool, spool_path, NULL)
				   ? sfit_send_outbox(spool.outbox_fd, ".")
				   : SFIT_ANSWER_STORED;

	sfit_spool_close(&spool);
	return answer;
}

static void send_reports(const struct sfit_this_node *node, bool is_retry)
{
	const int first = send_from(sfit_fallback_path(node->spool_path, "").text);
	const int second = send_from(node->spool_path);
	const int answer = first == SFIT_ANSWER_STORED ? second : first;

	if (answer == SFIT_ANSWER_STORED) {
		next_retry = failed_retries = 0;
		return;
	}
	failed_retries += is_retry;
	if (!is_retry)
		sfit_log_error("a report stays in the spool and will be sent again: %s",
			       sfit_controller_explain(answer));

	const int64_t pause = sfit_backoff(FIRST_RETRY_MS, LONGEST_RETRY_MS, failed_retries);

	next_retry = sfit_clock_ms() + pause / 2 + sfit_random_below(pause / 2);
}

// A caller is a step or an epilog that waits in sfit_spool_call_agent(). Its report is in the
// outbox before it connects, so sending the outboxes once serves all callers.
static void serve_callers(const struct sfit_this_node *node, int listener, int64_t deadline)
{
	int callers[MAX_CALLERS];
	size_t count = 0;

	if (poll(&(struct pollfd){.fd = listener, .events = POLLIN}, 1,
		 sfit_clock_until(deadline)) < 1)
		return;
	while (count < MAX_CALLERS &&
	       (callers[count] = accept4(listener, NULL, NULL, SOCK_CLOEXEC)) >= 0)
		count++;
	send_reports(node, false);
	while (count)
		close(callers[--count]);
}

// Some file systems, such as Btrfs, have no fixed number of inodes.
static bool has_room(const struct sfit_spool *spool)
{
	struct statvfs disk;

	return fstatvfs(spool->running_fd, &disk) == 0 && !(disk.f_flag & ST_RDONLY) &&
	       disk.f_bfree && (disk.f_ffree || !disk.f_files);
}

static int64_t lent_mib(const struct sfit_this_node *node)
{
	sfit_auto_fd directory = sfit_watched_open(node->spool_path, false);
	struct sfit_watched_job *jobs;
	int64_t sum = 0;

	for (size_t i = sfit_watched_list_lowered(directory, SIZE_MAX, &jobs); i--;)
		sum += jobs[i].limit - jobs[i].reservation;
	free(jobs);
	return sum;
}

static void send_update(const struct sfit_this_node *node, struct sfit_updater *updater)
{
	struct sfit_spool spool;
	const bool has_spool = sfit_spool_open(&spool, node->spool_path, NULL) && has_room(&spool);
	const bool has_plugin = sweeps_without_plugin < SWEEPS_UNTIL_REMOVED;
	const char *why_not = !has_plugin ? SFIT_SPANK_PLUGIN
				      " is missing, or not in plugstack.conf"
			      : !has_spool ? "its spool cannot be written"
					   : why_not_lend;

	updater->lent = lent_mib(node);
	updater->can = (struct sfit_abilities){.records = has_spool && has_plugin,
					       .gpus = node->gpu_devices.length > 0,
					       .scratch = node->options.scratch != NULL};
	updater->can.lends = !why_not;
	snprintf(updater->can.why_not_lend, sizeof(updater->can.why_not_lend), "%s",
		 why_not ? why_not : "");
	sfit_updater_tend(updater, &spool);
	sfit_spool_close(&spool);
}

// `a` is 0 for never.
static int64_t earlier(int64_t a, int64_t b)
{
	return a && a < b ? a : b;
}

void sfit_run_sender(const struct sfit_this_node *node, uint32_t unused __attribute__((unused)))
{
	// The sweeps of a cluster's nodes are spread over time, also if all start together.
	int64_t next_sweep = sfit_clock_ms() + sfit_random_below(SWEEP_EVERY_MS);
	const int listener = sfit_spool_listen(node->spool_path, SFIT_SOCKET_SEND);
	struct sfit_spool spool;

	if (listener < 0)
		sfit_log_error("cannot listen in %s: %m; reports are sent every %d s",
			       sfit_fallback_path(node->spool_path, "").text,
			       SWEEP_EVERY_MS / 1000);
	if (!sfit_exit_with_daemon())
		return;
	report_abandoned_jobs(node, NULL);
	slurm_init(NULL);
	why_not_lend = sfit_why_node_cannot_lend();
	sfit_spool_open(&spool, node->spool_path, NULL);

	struct sfit_updater updater = sfit_updater_start(node->name, &spool);

	sfit_spool_close(&spool);
	next_retry = sfit_clock_ms() + sfit_random_below(FIRST_RETRY_MS);
	while (failed_retries < MOST_FAILURES) {
		serve_callers(node, listener,
			      earlier(next_retry, earlier(updater.due, next_sweep)));
		if (next_retry && !sfit_clock_until(next_retry))
			send_reports(node, true);
		send_update(node, &updater);
		if (sfit_clock_until(next_sweep))
			continue;
		sweeps_without_plugin = sfit_spank_is_installed() ? 0 : sweeps_without_plugin + 1;
		report_abandoned_jobs(node, has_left);
		if (!next_retry)
			send_reports(node, false);
		next_sweep = sfit_clock_ms() + SWEEP_EVERY_MS;
	}
}
