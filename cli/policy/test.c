// SPDX-License-Identifier: GPL-2.0-or-later
// sfit test: puts each case of a file to "sfit try", and prints the results as TAP.
#include "cli/commands.h"
#include "cli/files/saved_cluster.h"
#include "cli/output/memory.h"
#include "cli/policy/cases.h"
#include "cli/policy/try.h"
#include "common/util/file.h"

#include <errno.h>
#include <fcntl.h>
#include <getopt.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static const char usage[] =
	"Usage: sfit test [OPTION...] FILE\n\n"
	"Tries each case in FILE against a policy, and prints the results as TAP. FILE is a YAML\n"
	"list, which sfit(1) describes:\n\n"
	"  - {request: \"-p gpu --gpus=5\", as: alice, expect: refuse, says: limit of 4}\n"
	"  - {request: \"-p gpu --gpus=1\", expect: accept, job: {time: 1h}}\n"
	"  - {request: \"-p gpu --gpus=1\", update: {gpus: 5}, expect: refuse}\n\n"
	"  --config FILE       the policy; by default sfit.yaml beside slurm.conf\n"
	"  --description FILE  use a file from \"sfit describe\", not the running cluster\n"
	"  --offline           do not look up the cluster, or users' groups and accounts\n\n"
	"Exits with 0 if all cases pass, 1 if one fails, and 2 for a bad option or file.\n";

struct run {
	const char *path, *config, *saved_cluster;
	bool is_offline;
	struct sfit_cases cases;
	struct sfit_loaded_policy loaded;
	struct sfit_cluster *cluster;
	struct sfit_text why;
};

struct attempt {
	const struct sfit_case *test;
	const struct sfit_policy *policy;
	struct sfit_text faults, said; // lines
};

// The value that a case is compared with. NULL for none.
static const char *value_text(const struct sfit_job *job, enum sfit_field field)
{
	const enum sfit_field_type type = sfit_fields[field].type;

	if (type == SFIT_TYPE_WORD)
		return sfit_job_word(job, field);
	// Without --requeue or --no-requeue, slurm.conf decides. Any other flag is then false.
	if (!sfit_job_has(job, field) && (type != SFIT_TYPE_FLAG || field == SFIT_REQUEUE))
		return NULL;

	const int64_t amount = sfit_job_amount(job, field, 0);
	const int64_t most = sfit_job_amount(job, SFIT_MAX_NODES, amount);
	const struct sfit_label label = sfit_field_format(
		field, type == SFIT_TYPE_TIME && !amount ? SFIT_UNLIMITED : amount);

	if (field == SFIT_NODES && most != amount)
		return sfit_string("%s-%s", label.text, sfit_field_format(field, most).text);
	return sfit_string("%s", label.text);
}

static void compare(struct attempt *attempt, const char *name, const char *got, const char *wanted)
{
	if (got && wanted ? strcmp(got, wanted) == 0 : got == wanted)
		return;
	sfit_text_add_escaped(&attempt->faults, name);
	sfit_text_add(&attempt->faults, " is ");
	sfit_text_add_escaped(&attempt->faults, got ? got : "none");
	sfit_text_add(&attempt->faults, ", not ");
	sfit_text_add_escaped(&attempt->faults, wanted ? wanted : "none");
	sfit_text_add(&attempt->faults, "\n");
}

// The job as Slurm then has it, with the partition that it is in.
static struct sfit_job job_of(const struct sfit_verdict *verdict)
{
	struct sfit_job job = verdict->job;

	if (!sfit_job_has(&job, SFIT_PARTITION))
		sfit_job_set_word(&job, SFIT_PARTITION, verdict->partition);
	return job;
}

static void check_job(struct attempt *attempt, const struct sfit_verdict *verdict)
{
	const struct sfit_case *test = attempt->test;
	const struct sfit_job job = job_of(verdict);

	for (uint64_t fields = test->job.fields; fields;) {
		const enum sfit_field field = sfit_next_field(&fields);

		compare(attempt, sfit_fields[field].name, value_text(&job, field),
			value_text(&test->job.job, field));
	}
	for (size_t i = 0; i < test->variable_count; i++) {
		const struct sfit_variable *variable = verdict->env;

		while (variable && strcmp(variable->name, test->env[i].name) != 0)
			variable = variable->next;
		compare(attempt, test->env[i].name, variable ? variable->value : NULL,
			test->env[i].value);
	}
}

static void add_messages(struct sfit_text *said, const struct sfit_verdict *verdict)
{
	for (const struct sfit_message *message = verdict->messages; message;
	     message = message->next)
		sfit_text_printf(said, "%s\n", message->text);
}

static void apply(const struct sfit_field_values *update, struct sfit_job *job)
{
	const uint64_t one_member = SFIT_BIT(SFIT_MEM) | SFIT_BIT(SFIT_MEM_PER_CPU);

	job->has &= ~update->fields;
	if (update->fields & one_member)
		job->has &= ~one_member;
	if (update->fields & SFIT_BIT(SFIT_NODES))
		job->has &= ~SFIT_NODE_RANGE;
	job->has |= update->job.has;
	for (uint64_t fields = update->job.has; fields;) {
		const enum sfit_field field = sfit_next_field(&fields);

		job->value[field] = update->job.value[field];
	}
}

// As job_submit/update.c does for the owner of a waiting job.
static bool is_update_accepted(struct attempt *attempt, const struct sfit_trial *trial)
{
	const struct sfit_field_values *update = &attempt->test->update;
	struct sfit_request before = *trial->request;
	struct sfit_verdict verdict;

	if (!sfit_policy_can_judge(attempt->policy, update->fields))
		return true;
	before.job = job_of(trial->verdicts);
	before.job.has &=
		~(SFIT_BIT(SFIT_ARRAY_SIZE) | SFIT_BIT(SFIT_ARRAY_THROTTLE) | SFIT_BIT(SFIT_HOLD));

	struct sfit_request after = before;

	apply(update, &after.job);
	sfit_decide_update(attempt->policy, &before, &after, &verdict);
	add_messages(&attempt->said, &verdict);

	const bool is_accepted = verdict.accepted;

	sfit_verdict_free(&verdict);
	return is_accepted;
}

static void check_trial(const struct sfit_trial *trial, void *context)
{
	struct attempt *attempt = context;
	const struct sfit_case *test = attempt->test;
	const bool is_updated = test->update.fields && trial->accepted;
	const bool is_accepted = is_updated ? is_update_accepted(attempt, trial) : trial->accepted;

	for (size_t i = 0; !is_updated && i < trial->count; i++)
		add_messages(&attempt->said, &trial->verdicts[i]);
	if (test->update.fields && !is_updated)
		sfit_text_add(&attempt->faults,
			      "the request is refused, so there is no job to update\n");
	else if (is_accepted != test->is_accepted)
		sfit_text_printf(&attempt->faults, "the %s is %s\n",
				 is_updated ? "update" : "request",
				 is_accepted ? "accepted" : "refused");
	if (trial->accepted)
		check_job(attempt, trial->verdicts);
	for (size_t i = 0; i < test->say_count; i++) {
		if (!strcasestr(sfit_text_str(&attempt->said), test->says[i])) {
			sfit_text_add(&attempt->faults, "no message has \"");
			sfit_text_add_escaped(&attempt->faults, test->says[i]);
			sfit_text_add(&attempt->faults, "\"\n");
		}
	}
	sfit_text_add(&attempt->said, trial->notes);
}

static void print_comments(const char *indent, struct sfit_text *lines)
{
	for (char *rest = lines->data; rest && *rest;)
		printf("# %s%s\n", indent, strsep(&rest, "\n"));
}

// In TAP, a # would start a directive such as SKIP.
static void print_name(const char *name)
{
	for (; *name; name++) {
		if (*name == '#' || *name == '\\')
			putchar('\\');
		putchar((unsigned char)*name < ' ' || *name == '\x7f' ? ' ' : *name);
	}
	putchar('\n');
}

static bool run_case(const struct run *run, size_t index)
{
	const struct sfit_case *test = &run->cases.cases[index];
	struct attempt attempt = {.test = test, .policy = run->loaded.policy};
	const struct sfit_try_case call = {.argc = test->argc,
					   .argv = test->argv,
					   .loaded = &run->loaded,
					   .cluster = run->cluster,
					   .check = check_trial,
					   .context = &attempt};

	if (!sfit_try_case(&call, &attempt.faults))
		sfit_text_add(&attempt.faults, "\n");

	const bool passes = !attempt.faults.length && !attempt.faults.failed;

	printf("%s %zu - ", passes ? "ok" : "not ok", index + 1);
	print_name(test->name);
	if (!passes) {
		printf("# %s:%d:\n", run->path, test->line);
		print_comments("  ", &attempt.faults);
		print_comments("  > ", &attempt.said);
	}
	sfit_text_free(&attempt.faults);
	sfit_text_free(&attempt.said);
	return passes;
}

static bool load_cases(struct run *run)
{
	sfit_auto_findings findings = {0};
	sfit_auto_text content = {0}, lines = {0};

	if (!sfit_file_read(AT_FDCWD, run->path, SFIT_CONFIG_MAX_BYTES, &content))
		return sfit_fail(&run->why, "cannot read %s: %s", run->path,
				 errno == EFBIG ? "it is larger than 4 MiB" : strerror(errno));

	const bool is_good =
		sfit_cases_read(sfit_text_str(&content), content.length, &run->cases, &findings);

	sfit_findings_format(&findings, run->path, &lines);
	fputs(sfit_text_str(&lines), stderr);
	return is_good || (!findings.mistakes && sfit_fail(&run->why, "out of memory"));
}

static bool load_cluster_and_policy(struct run *run)
{
	const bool is_live = !run->is_offline && !run->saved_cluster;

	if ((is_live ? sfit_load_site_policy : sfit_load_policy)(run->config, &run->loaded) !=
	    SFIT_LOAD_OK) {
		fputs(sfit_text_str(&run->loaded.why), stderr);
		return false;
	}
	if (!is_live && !sfit_use_saved_cluster(run->saved_cluster, &run->why))
		return false;
	run->cluster = sfit_find_cluster();
	// The same cases must not be judged in two ways, by whether a controller happens to answer.
	return run->cluster || !is_live ||
	       sfit_fail(&run->why,
			 "no Slurm controller answers; give --description FILE or --offline");
}

// A case names its script relative to the file.
static bool enter_directory(struct run *run)
{
	sfit_auto_text directory = {0};

	sfit_add_path_beside(&directory, run->path, ".");
	return chdir(sfit_text_str(&directory)) == 0 ||
	       sfit_fail(&run->why, "cannot enter the directory of %s: %m", run->path);
}

static int run_all(struct run *run)
{
	size_t failures = 0;

	if (!load_cases(run) || !load_cluster_and_policy(run) || !enter_directory(run))
		return SFIT_EXIT_TROUBLE;
	printf("1..%zu\n", run->cases.count);
	for (size_t i = 0; i < run->cases.count; i++)
		failures += !run_case(run, i);
	if (failures)
		printf("# %zu of %zu failed\n", failures, run->cases.count);
	return failures ? SFIT_EXIT_NO : SFIT_EXIT_OK;
}

int sfit_test_main(int argc, char **argv)
{
	static const struct option options[] = {{"config", required_argument, NULL, 'c'},
						{"description", required_argument, NULL, 'C'},
						{"offline", no_argument, NULL, 'o'},
						{"help", no_argument, NULL, 'h'},
						{0}};
	static struct run run;
	int option;

	while ((option = getopt_long(argc, argv, "h", options, NULL)) > 0 &&
	       !strchr("h?", option)) {
		run.config = option == 'c' ? optarg : run.config;
		run.saved_cluster = option == 'C' ? optarg : run.saved_cluster;
		run.is_offline |= option == 'o';
	}
	if (option != -1 || argc - optind != 1) {
		fputs(usage, option == 'h' ? stdout : stderr);
		return option == 'h' ? SFIT_EXIT_OK : SFIT_EXIT_TROUBLE;
	}
	run.path = argv[optind];

	const int status = run_all(&run);

	if (run.why.length)
		fprintf(stderr, "sfit test: %s\n", sfit_text_str(&run.why));
	return status;
}
