// SPDX-License-Identifier: GPL-2.0-or-later
#include "spank/node.h"

#include "common/util/file.h"
#include "common/measure/finish.h"
#include "common/measure/monitored.h"
#include "common/measure/outbox.h"
#include "common/util/clock.h"
#include "common/util/spawn.h"
#include "spank/cores.h"
#include "spank/retry.h"
#include "spank/slurmd.h"

#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define DISK_WAIT 5.0

// The nodes of a larger job must spread their calls out, which the courier does not do.
#define MOST_NODES_BY_COURIER 16

static bool open_spool(struct sfit_spool *spool, struct sfit_text *why)
{
	struct sfit_text path = {0};
	bool opened;

	sfit_slurmd_spool_path(&path);
	opened = sfit_spool_open(spool, sfit_text_str(&path), why);
	sfit_text_free(&path);
	return opened;
}

// It ends with slurmd, when `relay` closes.
static void start_lasting(const char *const *argv, struct sfit_child *relay, struct sfit_text *why)
{
	int64_t deadline = sfit_clock_ms() + SFIT_DETACH_WAIT_MS;

	if (relay->socket >= 0 || !sfit_spawn(argv, sfit_slurmd_conf_path(), relay, why))
		return;
	while (relay->pid && sfit_clock_until(deadline)) {
		sfit_clock_pause(2);
		sfit_spawn_reap(relay);
	}
}

// Jobs do without it, so no failure is logged.
static void start_courier(const struct sfit_spool *spool, const char *node)
{
	static struct sfit_child courier = {.socket = -1};
	const char *argv[] = {SFIT_RELAY_PATH, "courier", sfit_text_str(&spool->path), NULL};

	sfit_file_replace(spool->fd, SFIT_SPOOL_NODE, 0600, node, strlen(node));
	start_lasting(argv, &courier, NULL);
}

static void start_monitor(const struct sfit_spool *spool, const char *node, double interval,
			  struct sfit_text *why)
{
	static struct sfit_child monitor = {.socket = -1};
	char ms[16];
	const char *argv[] = {
		SFIT_RELAY_PATH, "monitor", sfit_text_str(&spool->path), node, ms, NULL};

	snprintf(ms, sizeof(ms), "%.0f", interval * 1000);
	if (monitor.socket < 0 && sfit_monitored_prepare(spool, why))
		start_lasting(argv, &monitor, why);
}

static void log_if_failed(const char *consequence, struct sfit_text *why)
{
	if (why->length)
		slurm_error("sfit: %s: %s", consequence, sfit_text_str(why));
	sfit_text_free(why);
}

static void start_walkers(const struct sfit_spool *spool, const char *node,
			  const struct sfit_spank_options *options)
{
	static struct sfit_child relay = {.socket = -1};
	struct sfit_text why = {0};
	char ms[16];
	const char *argv[] = {SFIT_RELAY_PATH,	"scratch", sfit_text_str(&spool->path), node, ms,
			      options->scratch, NULL};

	snprintf(ms, sizeof(ms), "%.0f", options->interval * 1000);
	start_lasting(argv, &relay, &why);
	log_if_failed("scratch directories will not be measured", &why);
}

void sfit_node_start(const struct sfit_spank_options *options)
{
	struct sfit_text why = {0};
	struct sfit_spool spool;

	if (open_spool(&spool, &why)) {
		size_t abandoned =
			sfit_finish_abandoned(&spool, sfit_slurmd_node_name(), NULL, &why);

		if (abandoned)
			slurm_info("sfit: jobs that had no epilog here, and are reported now: %zu",
				   abandoned);
		log_if_failed("a job that had no epilog here gets no figures", &why);
		sfit_cores_save(spool.fd, &why);
		log_if_failed("cores will be counted as slurm.conf has them", &why);
		start_monitor(&spool, sfit_slurmd_node_name(), options->interval, &why);
		log_if_failed("GPUs will not be measured", &why);
		start_courier(&spool, sfit_slurmd_node_name());
		if (options->scratch)
			start_walkers(&spool, sfit_slurmd_node_name(), options);
		sfit_outbox_deliver_all(sfit_text_str(&spool.path), sfit_slurmd_conf_path(), &why);
	}
	log_if_failed("jobs on this node may get no record", &why);
	sfit_spool_close(&spool);
}

// The courier gets a third of the wait, so that a relay has time to say what is wrong.
static bool deliver_report(const struct sfit_spool *spool, enum sfit_posted posted,
			   const char *name, double wait, struct sfit_text *why)
{
	const int64_t deadline = sfit_clock_ms() + (int64_t)(wait * 1000);
	const char *path = sfit_text_str(&spool->path);
	const struct sfit_spool_name reserve = sfit_fallback_path(path, "");

	if (wait <= 0)
		return sfit_outbox_deliver_all(path, sfit_slurmd_conf_path(), why);
	if (posted == SFIT_POSTED && sfit_slurmd_job_node_count() <= MOST_NODES_BY_COURIER) {
		sfit_spool_call_courier(spool, (int)(wait * 1000 / 3));
		if (faccessat(spool->outbox_fd, name, F_OK, 0) != 0 && errno == ENOENT)
			return true;
	}
	return sfit_outbox_deliver(posted == SFIT_POSTED ? path : reserve.text, name,
				   sfit_slurmd_job_nodes(), sfit_slurmd_conf_path(),
				   sfit_clock_until(deadline), why);
}

static void log_for_job(uint32_t job_id, const char *consequence, struct sfit_text *why)
{
	char prefix[80];

	snprintf(prefix, sizeof(prefix), "job %u %s", job_id, consequence);
	log_if_failed(prefix, why);
}

void sfit_node_finish_job(uint32_t job_id, const struct sfit_spank_options *options)
{
	struct sfit_text why = {0}, name = {0};
	struct sfit_node_report report;
	struct sfit_spool spool;
	enum sfit_posted posted = SFIT_NOT_POSTED;

	sfit_node_report_init(&report);
	report.job_id = job_id;
	snprintf(report.node, sizeof(report.node), "%s", sfit_slurmd_node_name());
	report.ended = sfit_moment_now().unix_time;
	report.job_start = sfit_slurmd_job_start();
	report.cpus = sfit_slurmd_job_cpus();

	if (open_spool(&spool, &why))
		posted = sfit_finish_job(&spool, &report, !sfit_slurmd_runs_extern_step(), &name,
					 &why);
	log_for_job(job_id,
		    posted ? "may lack figures from this node" : "gets no record from this node",
		    &why);
	if (posted && !deliver_report(&spool, posted, name.data, options->wait, &why))
		log_for_job(job_id, "has no record yet; its report stays in the spool", &why);
	sfit_spool_close(&spool);
	sfit_text_free(&name);
	sfit_resize_job_ended(&report);
}

// In a child, since another thread of slurmstepd may drop the whole process's privileges meanwhile.
void sfit_node_finish_job_from_step(uint32_t job_id, const struct sfit_spank_options *options)
{
	int64_t deadline = sfit_clock_ms() + (int64_t)((options->wait + DISK_WAIT) * 1000);
	pid_t child = fork();

	if (child == 0) {
		if (seteuid(getuid()) == 0 && setegid(getgid()) == 0)
			sfit_node_finish_job(job_id, options);
		_exit(0);
	}
	if (child < 0)
		slurm_error("sfit: job %u gets no record from this node: cannot fork: %m", job_id);
	while (child > 0 && waitpid(child, NULL, WNOHANG) == 0 && sfit_clock_until(deadline))
		sfit_clock_pause(2);
}
