// SPDX-License-Identifier: GPL-2.0-or-later
#include "spank/node.h"

#include "common/process/clock.h"
#include "common/process/spawn.h"
#include "spank/cores.h"
#include "spank/courier.h"
#include "spank/slurmd.h"

#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

// With no report to wait for, the relay detaches at once.
#define START_WAIT 2.0

#define DISK_WAIT 5.0

// The nodes of a larger job take turns, which only a relay of its own can.
#define MOST_NODES_BY_COURIER 16

// `name` is a report in the outbox, or NULL. The job's node list lets its nodes take turns.
static bool deliver(const struct sfit_spool *spool, const char *name, double wait,
		    struct sfit_text *why)
{
	struct sfit_text outbox = {0};
	const char *argv[] = {SFIT_RELAY_PATH,	       "deliver", NULL, name,
			      sfit_slurmd_job_nodes(), NULL};
	bool delivered;

	sfit_text_printf(&outbox, "%s/" SFIT_SPOOL_OUTBOX, sfit_text_str(&spool->path));
	argv[2] = sfit_text_str(&outbox);
	delivered = sfit_spawn_and_wait(argv, sfit_slurmd_conf_path(), (int)(wait * 1000), why);
	sfit_text_free(&outbox);
	return delivered;
}

static void log_any(const char *consequence, struct sfit_text *why)
{
	if (why->length)
		slurm_error("sfit: %s: %s", consequence, sfit_text_str(why));
	sfit_text_free(why);
}

void sfit_node_start(void)
{
	struct sfit_text why = {0};
	struct sfit_spool spool;

	if (sfit_slurmd_open_spool(&spool, &why)) {
		size_t abandoned =
			sfit_spool_finish_abandoned(&spool, sfit_slurmd_node_name(), &why);

		if (abandoned)
			slurm_info("sfit: jobs that had no epilog here, and are reported now: %zu",
				   abandoned);
		log_any("a job that had no epilog here gets no figures", &why);
		sfit_cores_save(spool.fd, &why);
		log_any("cores will be counted as slurm.conf has them", &why);
		sfit_courier_start(&spool);
		deliver(&spool, NULL, START_WAIT, &why);
	}
	log_any("jobs on this node may get no record", &why);
	sfit_spool_close(&spool);
}

// The courier gets a third of the wait, so that a relay has time to say what is wrong.
static bool deliver_report(const struct sfit_spool *spool, const char *name, double wait,
			   struct sfit_text *why)
{
	const int64_t deadline = sfit_clock_ms() + (int64_t)(wait * 1000);

	if (wait <= 0)
		return deliver(spool, NULL, START_WAIT, why);
	if (sfit_slurmd_job_node_count() <= MOST_NODES_BY_COURIER &&
	    sfit_courier_call(spool, name, (int)(wait * 1000 / 3)))
		return true;
	return deliver(spool, name, sfit_clock_until(deadline) / 1000.0, why);
}

static void log_for_job(uint32_t job_id, const char *consequence, struct sfit_text *why)
{
	char prefix[80];

	snprintf(prefix, sizeof(prefix), "job %u %s", job_id, consequence);
	log_any(prefix, why);
}

void sfit_node_finish_job(uint32_t job_id, const struct sfit_spank_options *options)
{
	struct sfit_text why = {0}, name = {0};
	struct sfit_node_report report;
	struct sfit_spool spool;
	bool posted;

	sfit_node_report_init(&report);
	report.job_id = job_id;
	snprintf(report.node, sizeof(report.node), "%s", sfit_slurmd_node_name());
	report.ended = sfit_moment_now().unix_time;
	report.job_start = sfit_slurmd_job_start();
	report.cpus = sfit_slurmd_job_cpus();

	posted = sfit_slurmd_open_spool(&spool, &why) &&
		 sfit_spool_finish(&spool, &report, &name, &why);
	log_for_job(job_id, "gets no record from this node", &why);
	if (posted && !deliver_report(&spool, name.data, options->wait, &why))
		log_for_job(job_id, "has no record yet; its report stays in the spool", &why);
	sfit_spool_close(&spool);
	sfit_text_free(&name);
}

// Meanwhile another thread of slurmstepd drops the whole process's privileges for a moment.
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
