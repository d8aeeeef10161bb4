// SPDX-License-Identifier: GPL-2.0-or-later
// `sfit replay`: what a policy would have done to past jobs.
#include "cli/commands.h"
#include "cli/files/policy_file.h"
#include "cli/output/progress.h"
#include "cli/policy/accounts.h"
#include "cli/replay/replay.h"
#include "cli/report/selection.h"
#include "client/describe.h"
#include "common/policy/model.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

struct command {
	struct sfit_report_options options;
	struct sfit_loaded_policy loaded;
	struct sfit_accounting *accounting;
	partition_info_msg_t *partitions;
	struct sfit_known_accounts accounts;
	struct sfit_replay replay;
	struct sfit_text tres, why;
};

static void print_help(void)
{
	puts("Usage: sfit replay [--config FILE] [--from DUMP] [OPTION...]\n\n"
	     "Shows which past jobs a policy would have refused or changed. Also estimates\n"
	     "the gain and the cost of sizing: auto. Reads 30 days of accounting, or a dump\n"
	     "from sacct, and changes nothing.\n");
	sfit_report_options_print_help(SFIT_COMMAND_REPLAY);
	puts("\nTo make a dump:\n  " SFIT_SACCT_COMMAND);
}

static bool read_groupings(struct command *command)
{
	struct sfit_replay *replay = &command->replay;

	if (command->options.by &&
	    !sfit_groupings_read(&replay->by, command->options.by, &command->why))
		return false;
	for (size_t i = 0; i < replay->by.count; i++) {
		if (replay->by.column[i] == &sfit_groupings[SFIT_BY_NAME])
			replay->joblog.tested_fields |= SFIT_BIT(SFIT_JOB_NAME);
		replay->joblog.keeps_kinds |= replay->by.column[i] == &sfit_groupings[SFIT_BY_KIND];
	}
	return true;
}

// A site that has no policy yet can still see what sizing would do.
static bool load_policy(struct command *command)
{
	static const char no_limits[] = "version: 1";
	struct sfit_report_options *options = &command->options;
	struct sfit_loaded_policy *loaded = &command->loaded;
	enum sfit_load_status status =
		(options->from ? sfit_load_policy : sfit_load_site_policy)(options->config, loaded);

	if (status == SFIT_LOAD_MISSING && !options->config) {
		loaded->policy = sfit_config_read(no_limits, strlen(no_limits), &loaded->findings);
		if (options->sizing == SFIT_SIZING_COUNT)
			options->sizing = SFIT_SIZING_AUTO;
		sfit_text_printf(&command->replay.notes,
				 "there is no " SFIT_CONFIG_NAME ", so this is for no limits and "
				 "sizing: %s; --config names a policy\n",
				 sfit_sizing_names[options->sizing]);
	}
	if (!loaded->policy) {
		fputs(sfit_text_str(&loaded->why), stderr);
		return false;
	}
	command->replay.policy = loaded->policy;
	command->replay.joblog.tested_fields |= sfit_policy_tested_fields(loaded->policy);
	return true;
}

static bool read_dump(struct command *command)
{
	const char *path = command->options.from;
	const bool is_input = strcmp(path, "-") == 0;
	const int fd = is_input ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC);
	sfit_auto_text why = {0};
	bool ok = fd >= 0 || sfit_fail(&why, "%m");

	sfit_progress_start();
	ok = ok && sfit_dump_read(&command->replay, fd, &why);
	sfit_progress_stop();
	if (!ok) {
		sfit_text_add_escaped(&command->why, is_input ? "standard input" : path);
		sfit_fail(&command->why, ": %s", sfit_text_str(&why));
	}
	return ok;
}

// As sacct names them. Only the types of GPU are wanted.
static const char *name_gpus(struct command *command, const struct sfit_attempt *job)
{
	SFIT_LIST *all = job->run.gpus ? sfit_accounting_tres(command->accounting) : NULL;
	SFIT_LIST_ITERATOR *each = NULL;

	sfit_text_truncate(&command->tres, 0);
	for (const slurmdb_tres_rec_t *tres; all && (tres = sfit_list_next(all, &each));)
		if (tres->type && tres->name && sfit_tres_amount(job->requested, tres->id) > 0)
			sfit_text_printf(&command->tres, "%s/%s,", tres->type, tres->name);
	return sfit_text_str(&command->tres);
}

static bool add_attempt(const struct sfit_attempt *job, void *context)
{
	struct command *command = context;

	return sfit_joblog_add(&command->replay.joblog, job,
			       &(struct sfit_job_extras){.qos = sfit_accounting_qos_name(
								 command->accounting, job->qos_id),
							 .group = "",
							 .tres = name_gpus(command, job),
							 .tasks = job->array_tasks});
}

static bool read_accounting(struct command *command)
{
	struct sfit_filter *filter = &command->options.filter;
	const struct sfit_visitor visitor = {
		.visit = add_attempt, .context = command, .progress = sfit_progress_set};

	if (!(command->accounting = sfit_connect(&command->why)))
		return sfit_fail(&command->why, "\n--from reads a dump, and needs no cluster");
	// This forks, so it comes before the thread that shows progress.
	if (!filter->all_clusters && !filter->clusters.length)
		command->replay.cluster = sfit_ask_cluster(NULL);
	if (command->replay.cluster &&
	    slurm_load_partitions(0, &command->partitions, SHOW_ALL) == SLURM_SUCCESS)
		command->replay.queue.nodes.members = command->partitions;
	command->replay.accounts = &command->accounts.for_engine;
	filter->is_for_kinds = true;
	sfit_progress_start();
	bool ok = sfit_accounting_walk(command->accounting, filter, SFIT_STEPS_UNRECORDED, &visitor,
				       &command->why);
	sfit_progress_stop();
	return ok;
}

static bool selects_some_jobs(const struct sfit_report_options *options)
{
	const struct sfit_filter *filter = &options->filter;

	return options->users.length || filter->accounts.length || filter->names.length ||
	       filter->kinds.length || filter->states;
}

static void note_queue(struct sfit_replay *replay)
{
	const struct sfit_replay_queue *queue = &replay->queue;
	struct sfit_text *notes = &replay->notes;

	if (!queue->count && !queue->left_out)
		return;
	if (!queue->count) {
		sfit_text_add(notes, "no nodes are known for these jobs, so there are no waits, "
				     "and each job that needed more counts as requeued just before "
				     "its end. To name the nodes, add to the policy: partitions: "
				     "{'*': {hardware: [{count: 2, cpus: 128, mem: 512G}]}}\n");
		return;
	}
	if (queue->left_out)
		sfit_text_printf(
			notes,
			"the queue leaves out %s for which no nodes are known or large enough. "
			"Those that needed more count as requeued just before their end\n",
			sfit_say_count(queue->left_out, "job").text);
	if (selects_some_jobs(replay->options))
		sfit_text_add(notes, "the selected jobs have the nodes to themselves. To see them "
				     "among all others, use --by in place of the filter\n");
	sfit_text_add(notes, "the queue is an estimate. The oldest job that fits starts first. It "
			     "has no priorities, no nodes held free for large jobs, and no QOS "
			     "limits, features, reservations or nodes that are down\n");
}

static void add_notes(struct command *command)
{
	const struct sfit_replay *replay = &command->replay;
	struct sfit_text *notes = &command->replay.notes;

	if (replay->all.unrecorded)
		sfit_text_printf(notes,
				 "Slurm's MaxRSS stands in for %s without a record. It can miss a "
				 "peak or count file cache, and the plugin uses only records\n",
				 sfit_say_count(replay->all.unrecorded, "job").text);
	if (!replay->all.judged && !replay->skips_sizing && sfit_replay_lowers(replay))
		sfit_text_add(notes, "sizing found no ended job with a record in AdminComment, or "
				     "with steps that have a MaxRSS\n");
	if (replay->all.judged && command->options.sizing == SFIT_SIZING_COUNT &&
	    !sfit_replay_lowers(replay))
		sfit_text_add(notes, "the policy does not say sizing: auto; --sizing auto shows "
				     "what that would do\n");
	if (sfit_replay_shows_sizing(replay))
		note_queue(&command->replay);
	if (replay->unknown_users)
		sfit_text_printf(notes, "this host does not know the groups of %s\n",
				 sfit_say_count(replay->unknown_users, "user").text);
	if (sfit_policy_tested_fields(replay->policy) & SFIT_BIT(SFIT_ACCOUNT_TREE) &&
	    (!replay->accounts || command->accounts.missed_an_account))
		sfit_text_add(notes,
			      "the accounts above a job's are not known here, so account-tree "
			      "matches only its own\n");
	sfit_note_unkept_fields(replay->policy, notes);
}

static int say_nothing_was_found(struct command *command)
{
	if (!command->options.from)
		sfit_fail(&command->why, "no such jobs %s",
			  sfit_say_period(&command->options.filter).text);
	else
		sfit_fail(&command->why, "the dump has no such jobs");
	for (const struct sfit_skipped *skipped = command->replay.joblog.skipped; skipped->reason;
	     skipped++)
		sfit_text_printf(&command->why, "\nskipped %s: %s, first at line %zu",
				 sfit_say_count(skipped->rows, "row").text, skipped->reason,
				 skipped->first_line);
	return SFIT_EXIT_NO;
}

static int run(struct command *command, int argc, char **argv)
{
	const struct sfit_report_options *options = &command->options;
	struct sfit_replay *replay = &command->replay;

	if (!sfit_report_options_parse(&command->options, SFIT_COMMAND_REPLAY, argc, argv,
				       &command->why) ||
	    !read_groupings(command))
		return SFIT_EXIT_TROUBLE;
	if (options->help) {
		print_help();
		return SFIT_EXIT_OK;
	}
	if (!load_policy(command))
		return SFIT_EXIT_TROUBLE;
	if (!(options->from ? read_dump : read_accounting)(command))
		return SFIT_EXIT_TROUBLE;
	sfit_progress_start();
	sfit_replay_run(replay);
	sfit_progress_stop();
	add_notes(command);
	sfit_replay_print(replay);
	return replay->all.jobs ? SFIT_EXIT_OK : say_nothing_was_found(command);
}

int sfit_replay_main(int argc, char **argv)
{
	static struct command command = {.replay.options = &command.options};

	sfit_known_accounts_start(&command.accounts, NULL);

	int status = run(&command, argc, argv);

	sfit_replay_free(&command.replay);
	sfit_accounting_close(command.accounting);
	return sfit_report_exit(status, &command.why);
}
