// SPDX-License-Identifier: GPL-2.0-or-later
// `sfit metrics`: what the controller and accounting say of sfit, for node_exporter's textfile
// collector. A daemon that does not answer is a metric too, not a failure.
#include "cli/accounting/query.h"
#include "cli/commands.h"
#include "cli/doctor/checks.h"
#include "cli/metrics/samples.h"
#include "cli/report/options.h"
#include "client/session.h"
#include "common/util/file.h"

#include <fcntl.h>
#include <getopt.h>
#include <stdlib.h>
#include <string.h>

#define RECENT_SECONDS 3600

// How far to look for the last record, if no recent job has one.
#define SEARCH_SECONDS (7 * 86400L)
#define SEARCH_JOBS 5000

static const char usage[] =
	"Usage: sfit metrics [-o FILE]\n\n"
	"Prints metrics in Prometheus' text format: verdicts, backlog, nodes, lending, and\n"
	"use against request. Run it as root or SlurmUser.\n\n"
	"  -o, --output=FILE  replace this file atomically, for node_exporter's textfile\n"
	"                     collector\n";

static void gather_status(const struct sfit_status *status)
{
	const bool has_lost_file = sfit_status_is(status, "file", "missing") &&
				   !sfit_status_is(status, "policy", "none");

	SFIT_SAMPLE(up, !sfit_status_is(status, "file", "rejected") && !has_lost_file, "part",
		    "policy");
	SFIT_SAMPLE(up, sfit_status_is(status, "cluster", "ok"), "part", "description");
	if (sfit_status_is(status, "journal", "off"))
		return;
	SFIT_SAMPLE(up, sfit_status_is(status, "journal", "ok"), "part", "journal");
	SFIT_SAMPLE(up, sfit_status_is(status, "publisher", "running"), "part", "publisher");
	SFIT_SAMPLE(backlog_reports, sfit_status_number(status, "backlog"), NULL);
	SFIT_SAMPLE(backlog_age_seconds, sfit_status_number(status, "oldest"), NULL);
}

// See the call `counts` in common/protocol/protocol.h.
static void add_rule(char *line)
{
	static const char *const verdicts[SFIT_EFFECT_COUNT] = {"refused", "changed", "warned"};
	const double matches = strtod(line, &line);
	double counts[SFIT_EFFECT_COUNT];

	for (size_t i = 0; i < SFIT_EFFECT_COUNT; i++)
		counts[i] = strtod(line, &line);
	line += strspn(line, "\t");

	const char *mode = strsep(&line, "\t"), *rule = line ? line : "";

	SFIT_SAMPLE(rule_matches_total, matches, "rule", rule, "mode", mode);
	for (size_t i = 0; i < SFIT_EFFECT_COUNT; i++)
		SFIT_SAMPLE(rule_verdicts_total, counts[i], "rule", rule, "mode", mode, "verdict",
			    verdicts[i]);
}

static bool gather_rules(void)
{
	sfit_auto_text answer = {0};

	if (sfit_controller_call(SFIT_CALL_counts, NULL, &answer) != SFIT_ANSWER_STORED)
		return false;
	for (char *rest = answer.data; rest && *rest;)
		add_rule(strsep(&rest, "\n"));
	return true;
}

static void add_fault(const char *node, void *fault)
{
	SFIT_SAMPLE(nodes, 1, "state", fault);
	SFIT_SAMPLE(node_fault, 1, "node", node, "fault", fault);
}

static bool gather_nodes(const struct sfit_status *status)
{
	static char silent[] = "silent", not_recording[] = "not_recording",
		    not_lending[] = "not_lending";
	struct sfit_heard_nodes heard = {0};
	const bool is_listed =
		sfit_ask_nodes(&heard) && sfit_each_silent_node(status, &heard, add_fault, silent);
	int64_t lent = 0;

	for (size_t i = 0; is_listed && i < heard.count; i++) {
		const struct sfit_heard_node *node = &heard.nodes[i];

		lent += node->status.lent;
		if (!node->status.can.lends)
			add_fault(node->name,
				  node->status.can.records ? not_lending : not_recording);
		else
			SFIT_SAMPLE(nodes, 1, "state", "ok");
	}
	if (is_listed) {
		const char *states[] = {"ok", silent, not_recording, not_lending};

		for (size_t i = 0; i < SFIT_COUNT(states); i++)
			SFIT_SAMPLE(nodes, 0, "state", states[i]);
		SFIT_SAMPLE(lent_memory_bytes, (double)lent * SFIT_MIB, NULL);
	}
	return is_listed;
}

static bool gather_controller(void)
{
	struct sfit_status status = {0};
	const bool answers = sfit_controller_answers() &&
			     sfit_status_ask(&status) == SFIT_ANSWER_STORED && gather_rules() &&
			     gather_nodes(&status);

	if (answers)
		gather_status(&status);
	free(status.words);
	return answers;
}

struct search {
	time_t now, last_record;
	size_t jobs;
};

// As in `sfit top`, a job whose use is unknown counts as neither request nor use.
static void add_use(enum sfit_metric metric, const char *partition, double requested, double unused)
{
	if (!isfinite(requested - unused))
		return;
	sfit_sample_add(metric, requested,
			(const char *[]){"partition", partition, "amount", "requested", NULL});
	sfit_sample_add(metric, requested - unused,
			(const char *[]){"partition", partition, "amount", "used", NULL});
}

static bool find_record(const struct sfit_attempt *job, void *context)
{
	struct search *search = context;

	search->jobs++;
	if (sfit_run_was_measured(&job->run) && job->end > search->last_record)
		search->last_record = job->end;
	return true;
}

static bool has_searched_enough(time_t reached __attribute__((unused)), void *context)
{
	const struct search *search = context;

	return search->last_record || search->jobs >= SEARCH_JOBS;
}

static bool add_job(const struct sfit_attempt *job, void *context)
{
	const struct search *search = context;
	const struct sfit_run *run = &job->run;
	const char *partition = job->partition;
	const double unused_memory = sfit_run_unused_gib_hours(run) * 3600 * 1024 * SFIT_MIB;
	const double reserved = run->mem_allocated * SFIT_MIB * run->elapsed;

	if (!sfit_run_ended(run))
		return true;
	SFIT_SAMPLE(recent_jobs, 1, "partition", partition);
	SFIT_SAMPLE(recent_unrecorded_jobs,
		    !sfit_run_was_measured(run) && job->elapsed &&
			    search->now - job->end >= SFIT_BACKLOG_SECONDS,
		    "partition", partition);
	SFIT_SAMPLE(recent_lowered_jobs, run->was_lowered, "partition", partition);
	SFIT_SAMPLE(recent_evicted_jobs, sfit_run_was_evicted(run), "partition", partition);
	add_use(SFIT_METRIC_recent_cpu_seconds, partition, run->cpus * run->elapsed,
		sfit_run_unused_cpu_hours(run) * 3600);
	add_use(SFIT_METRIC_recent_gpu_seconds, partition,
		run->recorded.gpus_measured * run->elapsed, sfit_run_unused_gpu_hours(run) * 3600);
	add_use(SFIT_METRIC_recent_memory_byte_seconds, partition,
		sfit_run_mem_granted(run) * SFIT_MIB * run->elapsed, unused_memory);
	if (isfinite(reserved + unused_memory))
		SFIT_SAMPLE(recent_memory_byte_seconds, reserved, "partition", partition, "amount",
			    "reserved");
	return find_record(job, context);
}

static bool gather_jobs(time_t now)
{
	struct search search = {.now = now};
	const time_t start = now - RECENT_SECONDS;
	const struct sfit_filter recent = {.only_ended = true, .start = start};
	const struct sfit_filter earlier = {
		.only_ended = true, .start = now - SEARCH_SECONDS, .end = start};
	const struct sfit_visitor adder = {.visit = add_job, .context = &search};
	const struct sfit_visitor finder = {
		.visit = find_record, .context = &search, .has_enough = has_searched_enough};
	struct sfit_accounting *accounting = sfit_accounting_open(NULL);
	const bool answers =
		accounting &&
		sfit_accounting_walk(accounting, &recent, SFIT_STEPS_NONE, &adder, NULL) &&
		(has_searched_enough(start, &search) ||
		 sfit_accounting_walk(accounting, &earlier, SFIT_STEPS_NONE, &finder, NULL));

	if (answers)
		SFIT_SAMPLE(last_record_timestamp_seconds, search.last_record, NULL);
	else // the sums are of only some jobs
		sfit_samples_drop_from(SFIT_METRIC_recent_jobs);
	sfit_accounting_close(accounting);
	return answers;
}

static bool write_metrics(const char *path, struct sfit_text *why)
{
	const time_t now = time(NULL);
	sfit_auto_text text = {0};
	struct stat file;

	// A rename would replace a device such as /dev/stdout.
	if (path && lstat(path, &file) == 0 && !S_ISREG(file.st_mode))
		return sfit_fail(why, "%s is not a regular file", path);
	SFIT_SAMPLE(metrics_timestamp_seconds, now, NULL);
	SFIT_SAMPLE(up, gather_controller(), "part", "plugin");
	if (sfit_database_configured())
		SFIT_SAMPLE(up, gather_jobs(now), "part", "slurmdbd");
	sfit_samples_format(&text);
	umask(022); // node_exporter runs as a user of its own
	if (path)
		return sfit_file_replace(AT_FDCWD, path, 0644, text.data, text.length) ||
		       sfit_fail(why, "cannot write %s: %m", path);
	fputs(text.data, stdout);
	return true;
}

int sfit_metrics_main(int argc, char **argv)
{
	static const struct option known[] = {
		{"output", required_argument, NULL, 'o'},
		{"help", no_argument, NULL, 'h'},
		{0},
	};
	struct sfit_text why = {0};
	const char *path = NULL;
	int option;

	while ((option = getopt_long(argc, argv, "o:h", known, NULL)) == 'o')
		path = optarg;
	if (option == 'h') {
		fputs(usage, stdout);
		return SFIT_EXIT_OK;
	}

	const bool ok = option == -1 && optind == argc
				? sfit_client_init_as_admin(&why) && write_metrics(path, &why)
				: sfit_fail(&why, "see \"sfit metrics --help\"");

	return sfit_report_exit(ok ? SFIT_EXIT_OK : SFIT_EXIT_TROUBLE, &why);
}
