// SPDX-License-Identifier: GPL-2.0-or-later
// `sfit replay`: what a policy would have done to past jobs.
#include "cli/commands.h"
#include "cli/files/policy_file.h"
#include "cli/output/progress.h"
#include "cli/policy/accounts.h"
#include "cli/policy/cluster.h"
#include "cli/replay/dump.h"
#include "cli/replay/replay.h"
#include "cli/report/options.h"
#include "cli/report/selection.h"
#include "common/policy/model.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

// No two free-text columns are adjacent, so a "|" inside one is not taken for a delimiter.
#define SACCT_COMMAND                                                                              \
	"sacct -aDP -S now-30days -o "                                                             \
	"JobID,JobName,State,User,Account,QOS,Partition,Submit,Comment,"                           \
	"Start,SubmitLine,End,Timelimit,ReqTRES,AllocTRES,NTasks,MaxRSS,AveRSS,AdminComment"

#define FACTS_FOR_SIZING                                                                           \
	(SFIT_FACT(NAME) | SFIT_FACT(STATE) | SFIT_FACT(SUBMIT) | SFIT_FACT(START) |               \
	 SFIT_FACT(END) | SFIT_FACT(NODES) | SFIT_FACT(CPUS) | SFIT_FACT(MEMORY))

// Every job has these, so a verdict without one of them would be wrong.
#define FACTS_OF_EVERY_JOB                                                                         \
	(SFIT_FACT(NODES) | SFIT_FACT(CPUS) | SFIT_FACT(MEMORY) | SFIT_FACT(TIME))

struct command {
	struct sfit_report_options options;
	struct sfit_loaded_policy loaded;
	struct sfit_accounting *accounting;
	struct sfit_cluster *cluster;
	struct sfit_known_accounts accounts;
	struct sfit_joblog joblog;
	struct sfit_replay replay;
	struct sfit_text tres, notes, why;
};

static void print_help(void)
{
	puts("Usage: sfit replay [--config FILE] [--from DUMP] [OPTION...]\n\n"
	     "Shows which past jobs a policy would have refused or changed, and how much less\n"
	     "memory they could have reserved. It reads 30 days of accounting, or a dump, and\n"
	     "changes nothing.\n");
	sfit_report_options_print_help(SFIT_COMMAND_REPLAY);
	puts("\nTo make a dump:\n  " SACCT_COMMAND);
}

static bool says_auto(const struct sfit_policy *policy)
{
	for (size_t i = 0; i < sfit_section_count(policy); i++) {
		const struct sfit_setting *sizing = sfit_section_find(
			sfit_policy_section(policy, i), SFIT_SIZING, SFIT_NO_FIELD);

		if (sizing && sizing->amount == SFIT_SIZING_AUTO)
			return true;
	}
	return false;
}

static bool is_sizing(const struct sfit_replay *replay)
{
	return replay->sizing == SFIT_SIZING_COUNT ? says_auto(replay->policy)
						   : replay->sizing == SFIT_SIZING_AUTO;
}

// A site that has no policy yet can still see what sizing would do.
static bool load_policy(struct command *command)
{
	static const char no_limits[] = "version: 1";
	const struct sfit_report_options *options = &command->options;
	struct sfit_loaded_policy *loaded = &command->loaded;
	enum sfit_load_status status =
		(options->from ? sfit_load_policy : sfit_load_site_policy)(options->config, loaded);

	command->replay.sizing = options->sizing;
	if (status == SFIT_LOAD_MISSING && !options->config) {
		loaded->policy = sfit_config_read(no_limits, strlen(no_limits), &loaded->findings);
		if (options->sizing == SFIT_SIZING_COUNT)
			command->replay.sizing = SFIT_SIZING_AUTO;
		sfit_text_printf(&command->notes,
				 "there is no " SFIT_CONFIG_NAME ", so this is for no limits and "
				 "sizing: %s; --config names a policy\n",
				 sfit_sizing_names[command->replay.sizing]);
	}
	if (!loaded->policy) {
		fputs(sfit_text_str(&loaded->why), stderr);
		return false;
	}
	command->replay.policy = loaded->policy;
	command->joblog.tested_fields = sfit_policy_tested_fields(loaded->policy);
	return true;
}

static bool tells_partitions_apart(const struct sfit_policy *policy)
{
	for (size_t i = 0; i < policy->block_count; i++)
		if (strcmp(policy->blocks[i].origin, "partition *") != 0)
			return true;
	return policy->route_count || policy->named_fields & SFIT_BIT(SFIT_PARTITION);
}

static unsigned facts_for_filter(const struct sfit_filter *filter)
{
	return (filter->accounts.length ? SFIT_FACT(ACCOUNT) : 0) |
	       (filter->partitions.length ? SFIT_FACT(PARTITION) : 0) |
	       (filter->names.length || filter->kinds.length ? SFIT_FACT(NAME) : 0) |
	       (filter->clusters.length ? SFIT_FACT(CLUSTER) : 0) |
	       (filter->states ? SFIT_FACT(STATE) : 0) |
	       (filter->start ? SFIT_FACT(END) | SFIT_FACT(STATE) : 0) |
	       (filter->end ? SFIT_FACT(SUBMIT) : 0);
}

static void note_columns(struct command *command, unsigned facts, const char *effect)
{
	if (!facts)
		return;
	sfit_text_add(&command->notes, "the dump lacks the ");
	sfit_name_columns(facts, &command->notes);
	sfit_text_printf(&command->notes, ", so %s\n", effect);
}

static bool check_columns(struct command *command, unsigned lacking)
{
	const struct sfit_policy *policy = command->replay.policy;
	const unsigned named = sfit_facts_behind(policy->named_fields);
	const unsigned needed = SFIT_FACT(ID) | SFIT_FACT(USER) | (named & FACTS_OF_EVERY_JOB) |
				(tells_partitions_apart(policy) ? SFIT_FACT(PARTITION) : 0) |
				(is_sizing(&command->replay) ? FACTS_FOR_SIZING : 0) |
				facts_for_filter(&command->options.filter);

	if (lacking & needed) {
		sfit_text_add(&command->why, "it lacks the ");
		sfit_name_columns(lacking & needed, &command->why);
		return sfit_fail(&command->why, "\nthis makes a dump that has all: " SACCT_COMMAND);
	}
	command->replay.skips_sizing = lacking & FACTS_FOR_SIZING;
	note_columns(command, lacking & named, "the policy sees jobs without what it would show");
	note_columns(command, lacking & (FACTS_FOR_SIZING | SFIT_FACT(USE)), "sizing is left out");
	return true;
}

static bool read_dump(struct command *command)
{
	const struct sfit_report_options *options = &command->options;
	const bool is_input = strcmp(options->from, "-") == 0;
	int fd = is_input ? dup(STDIN_FILENO) : open(options->from, O_RDONLY | O_CLOEXEC);
	struct sfit_sacct_rows *rows = fd < 0 ? NULL : sfit_rows_open(fd, &command->why);
	struct sfit_text why = {0};

	if (fd < 0)
		sfit_fail(&command->why, "%m");
	if (rows && check_columns(command, sfit_dump_lacks(rows)) &&
	    !sfit_dump_read(rows, &options->filter, &options->users, &command->joblog))
		sfit_fail(&command->why, "out of memory");
	sfit_rows_close(rows);
	if (!command->why.length)
		return true;
	sfit_text_add_escaped(&why, is_input ? "standard input" : options->from);
	sfit_text_printf(&why, ": %s", command->why.data);
	sfit_text_free(&command->why);
	command->why = why;
	return false;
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

	return sfit_joblog_add(&command->joblog, job,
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
		command->replay.cluster = command->cluster = sfit_ask_cluster(NULL);
	command->replay.accounts = &command->accounts.for_engine;
	filter->is_for_kinds = true;
	sfit_progress_start();
	bool ok = sfit_accounting_walk(command->accounting, filter, SFIT_STEPS_UNRECORDED, &visitor,
				       &command->why);
	sfit_progress_stop();
	return ok;
}

static void note_unkept_fields(const struct sfit_policy *policy, struct sfit_text *notes)
{
	uint64_t fields = policy->named_fields & sfit_fields_beyond_accounting() &
			  sfit_fields_with(SFIT_IN_POLICY);

	sfit_text_add(notes, "accounting holds requests as Slurm and any earlier policy completed "
			     "them, and no task layout");
	for (const char *joint = ". The policy sees jobs without "; fields; joint = ", ")
		sfit_text_printf(notes, "%s%s", joint, sfit_fields[sfit_next_field(&fields)].name);
	sfit_text_add(notes, "\n");
}

static void add_notes(struct command *command)
{
	const struct sfit_replay *replay = &command->replay;
	struct sfit_text *notes = &command->notes;

	if (replay->sized.unrecorded)
		sfit_text_printf(notes,
				 "Slurm's MaxRSS stands in for %s without a record. It can miss a "
				 "peak or count file cache, and the plugin uses only records\n",
				 sfit_say_count(replay->sized.unrecorded, "job").text);
	if (!replay->sized.jobs && is_sizing(replay))
		sfit_text_add(notes, "sizing found no ended job with a record in AdminComment, or "
				     "with steps that have a MaxRSS\n");
	if (replay->sized.cut)
		sfit_text_add(
			notes,
			"lower reservations are only simulated: on a cluster, sizing: auto "
			"acts as advise. A job that needed more than its reservation would be "
			"requeued only if its node ran out of memory\n");
	if (replay->sized.jobs && replay->sizing == SFIT_SIZING_COUNT && !is_sizing(replay))
		sfit_text_add(notes,
			      "the policy does not say sizing: auto; --sizing auto simulates "
			      "lower reservations\n");
	if (replay->unknown_users)
		sfit_text_printf(notes, "this host does not know the groups of %s\n",
				 sfit_say_count(replay->unknown_users, "user").text);
	if (sfit_policy_tested_fields(replay->policy) & SFIT_BIT(SFIT_ACCOUNT_TREE) &&
	    (!replay->accounts || command->accounts.missed_an_account))
		sfit_text_add(notes,
			      "the accounts above a job's are not known here, so account-tree "
			      "matches only its own\n");
	note_unkept_fields(replay->policy, notes);
}

static int say_nothing_was_found(struct command *command)
{
	if (!command->options.from)
		sfit_fail(&command->why, "no such jobs %s",
			  sfit_say_period(&command->options.filter).text);
	else
		sfit_fail(&command->why, "the dump has no such jobs");
	for (const struct sfit_skipped *skipped = command->joblog.skipped; skipped->reason;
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
				       &command->why))
		return SFIT_EXIT_TROUBLE;
	if (options->help) {
		print_help();
		return SFIT_EXIT_OK;
	}
	if (!load_policy(command) || !(options->from ? read_dump : read_accounting)(command))
		return SFIT_EXIT_TROUBLE;
	replay->joblog = &command->joblog;
	replay->keeps_decisions = options->lists_jobs;

	const bool as_json = options->output == SFIT_OUTPUT_JSON;
	bool ok = sfit_joblog_settle(&command->joblog) && sfit_replay_run(replay);

	add_notes(command);
	if (!ok || ((replay->jobs || as_json) &&
		    !sfit_replay_print(replay, as_json, sfit_text_str(&command->notes)))) {
		sfit_fail(&command->why, "out of memory");
		return SFIT_EXIT_TROUBLE;
	}
	return replay->jobs ? SFIT_EXIT_OK : say_nothing_was_found(command);
}

int sfit_replay_main(int argc, char **argv)
{
	struct command command = {0};

	sfit_known_accounts_start(&command.accounts, NULL);

	int status = run(&command, argc, argv);

	sfit_replay_free(&command.replay);
	sfit_joblog_free(&command.joblog);
	sfit_known_accounts_free(&command.accounts);
	sfit_cluster_free(command.cluster);
	sfit_accounting_close(command.accounting);
	sfit_unload_policy(&command.loaded);
	sfit_report_options_free(&command.options);
	sfit_text_free(&command.tres);
	sfit_text_free(&command.notes);
	return sfit_report_exit(status, &command.why);
}
