// SPDX-License-Identifier: GPL-2.0-or-later
// sfit try: the verdict that the plugin would give a request, and why.
#include "cli/policy/try.h"

#include "cli/commands.h"
#include "cli/files/saved_cluster.h"
#include "cli/policy/accounts.h"
#include "cli/policy/lending.h"
#include "cli/sbatch/sbatch.h"
#include "client/controller.h"
#include "common/sizing/history_file.h"
#include "common/sizing/lenders.h"
#include "common/util/file.h"
#include "common/policy/request/owner.h"

#include <errno.h>
#include <fcntl.h>
#include <getopt.h>
#include <pwd.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// The most that Slurm's max_script_size can be.
#define MAX_SCRIPT_BYTES ((size_t)512 << 20)

static const char usage[] =
	"Usage: sfit try [OPTION...] [--] [SBATCH-OPTION...] [SCRIPT]\n\n"
	"Shows whether the policy would accept a request, and why. Submits nothing.\n\n"
	"  --config FILE             the policy; by default sfit.yaml beside slurm.conf\n"
	"  --as USER                 the job's owner; by default you\n"
	"  --group GROUP             assume the owner is in this group; may be repeated\n"
	"  --interactive             treat the request as from srun or salloc\n"
	"  --default-partition NAME  by default the one in slurm.conf\n"
	"  --submit-host NAME        by default this host\n"
	"  --spank PLUGIN_OPTION[=VALUE]  an option of a SPANK plugin; may be repeated\n"
	"  --description FILE        use a file from \"sfit describe\" as the cluster\n"
	"  --offline                 do not ask the controller about partitions and nodes\n"
	"  --json                    print JSON\n\n"
	"Exits with 0 if accepted, 1 if refused, and 2 for a bad option or policy.\n";

struct command {
	const char *config, *user, *default_partition, *submit_host, *saved_cluster;
	const struct sfit_try_case *test; // NULL for sfit try itself
	struct sfit_text spank;
	struct sfit_text extra_groups; // ":GROUP:GROUP..."
	bool interactive, json, help, is_offline;

	struct sfit_sbatch_call call;
	struct sfit_text script, notes, why;
	bool is_from_snakemake_7; // by the script, before that is cut up
	struct sfit_loaded_policy loaded;
	struct sfit_submission submission;
	struct sfit_owner *owner;
	const struct sfit_cluster *cluster;
	struct sfit_request request; // of the first component
	struct sfit_known_accounts accounts;
	struct sfit_verdict verdicts[SFIT_MAX_COMPONENTS];
	size_t verdict_count;
	struct sfit_sizing_trial sizing;
};

// As the plugin sees it: with _ for each - in its name, and ; for each comma.
static void add_spank_option(struct sfit_text *list, const char *option)
{
	size_t name_length = strcspn(option, "=");

	sfit_text_add(list, list->length ? "," : "");
	for (size_t i = 0; option[i]; i++)
		sfit_text_add_bytes(list,
				    option[i] == ','			  ? ";"
				    : option[i] == '-' && i < name_length ? "_"
									  : &option[i],
				    1);
	sfit_text_add(list, option[name_length] ? "" : "=");
}

// The first word that is not one of these begins sbatch's options, so "--" may be left out.
static bool read_own_options(struct command *command, int argc, char **argv)
{
	static const struct option options[] = {
		{"config", required_argument, NULL, 'c'},
		{"description", required_argument, NULL, 'C'},
		{"as", required_argument, NULL, 'u'},
		{"group", required_argument, NULL, 'g'},
		{"default-partition", required_argument, NULL, 'p'},
		{"interactive", no_argument, NULL, 'i'},
		{"submit-host", required_argument, NULL, 's'},
		{"spank", required_argument, NULL, 'S'},
		{"offline", no_argument, NULL, 'o'},
		{"json", no_argument, NULL, 'j'},
		{"help", no_argument, NULL, 'H'},
		{0},
	};
	int word = 1, code;

	for (optind = 0;
	     (code = getopt_long(argc, argv, "+:h", options, NULL)) != -1 && code != '?';
	     word = optind) {
		if (code == ':')
			return sfit_fail(&command->why, "%s needs a value", argv[word]);
		if (code == 'c')
			command->config = optarg;
		else if (code == 'C')
			command->saved_cluster = optarg;
		else if (code == 'u')
			command->user = optarg;
		else if (code == 'g')
			sfit_text_printf(&command->extra_groups, ":%s", optarg);
		else if (code == 'p')
			command->default_partition = optarg;
		else if (code == 's')
			command->submit_host = optarg;
		else if (code == 'S')
			add_spank_option(&command->spank, optarg);
		command->is_offline |= code == 'o';
		command->interactive |= code == 'i';
		command->json |= code == 'j';
		command->help |= code == 'h' || code == 'H';
	}
	if (code == -1)
		word = optind;
	command->call = (struct sfit_sbatch_call){argc - word + 1, argv + word - 1, environ, NULL};
	return true;
}

static bool read_script(struct command *command)
{
	static const char bom[] = "\xef\xbb\xbf";
	struct sfit_sbatch_call *call = &command->call;
	int at = sfit_sbatch_find_script(call->argc, call->argv, &command->why);

	if (at < 0 || at == call->argc || command->interactive)
		return at >= 0;
	if (!sfit_file_read(AT_FDCWD, call->argv[at], MAX_SCRIPT_BYTES, &command->script))
		return sfit_fail(&command->why, "cannot read %s: %s", call->argv[at],
				 strerror(errno));

	const char *text = sfit_text_str(&command->script);

	if (strncmp(text, "#!", 2) != 0)
		sfit_text_add(&command->notes, "sbatch will refuse the script: its very first "
					       "characters must be #!\n");
	if (strstr(text, "\r\n"))
		sfit_text_add(&command->notes,
			      "sbatch will refuse the script: it has DOS line ends\n");
	command->is_from_snakemake_7 = sfit_is_from_snakemake_7(text);
	call->script = command->script.data;
	if (sfit_after(text, bom))
		call->script += strlen(bom);
	return true;
}

// A user whom this machine does not know can still be tried, with the groups that --group gives.
static bool find_owner(struct command *command)
{
	const struct passwd *entry = command->user ? getpwnam(command->user) : getpwuid(getuid());
	const char *user = command->user || !entry ? command->user : entry->pw_name;
	const bool is_saved = sfit_saved_cluster();
	char *looked_up = entry && !is_saved ? sfit_names_of(entry->pw_uid, true) : NULL;
	const char *known = is_saved && user ? sfit_saved_user(user) : looked_up;
	const char *names = known ? known : is_saved ? user : command->user;

	if (!known && names && !command->extra_groups.length)
		sfit_text_printf(&command->notes,
				 "%s does not know that user, who counts as in no group\n",
				 is_saved && command->cluster ? "the cluster's description"
							      : "this machine");
	command->owner = sfit_owner_parse(sfit_pool_printf(&command->submission.pool, "%s%s",
							   names ? names : "",
							   sfit_text_str(&command->extra_groups)));
	free(looked_up);
	return command->owner || sfit_fail(&command->why, "out of memory");
}

static void add_defaults(struct command *command, struct sfit_request *request)
{
	uint64_t needed = sfit_policy_tested_fields(command->loaded.policy) & ~request->job.has &
			  (SFIT_BIT(SFIT_ACCOUNT) | SFIT_BIT(SFIT_QOS));
	struct sfit_pool *pool = &command->submission.pool;

	if (!command->default_partition)
		command->default_partition = command->cluster ? command->cluster->default_partition
							      : sfit_try_default_partition(pool);
	request->default_partition = command->default_partition;
	if (!needed && command->cluster &&
	    (command->cluster->restricts_accounts || slurm_conf.accounting_storage_enforce))
		sfit_try_find_association(request, pool);
	else if (needed && !sfit_try_find_association(request, pool) && !command->verdict_count)
		sfit_text_add(&command->notes,
			      "without slurmdbd, the default account counts as none "
			      "and the default QOS as normal\n");
}

static void ask_for_runs(const struct sfit_kind *kind, struct sfit_history *history)
{
	sfit_auto_text said = {0};

	sfit_controller_call(SFIT_CALL_runs, kind->name, &said);
	for (char *rest = said.data; rest && *rest;)
		sfit_history_read_line(strsep(&rest, "\n"), history);
}

static void list_running(uint32_t owner, struct sfit_text *reports)
{
	sfit_controller_call(SFIT_CALL_running, sfit_say("0 %u %u", UINT32_MAX, owner).text,
			     reports);
}

static int64_t smallest_lender(const struct sfit_cluster *cluster,
			       const struct sfit_live_partition *partition, void *context)
{
	struct command *command = context;
	struct sfit_heard_nodes heard = {0};
	int64_t smallest = INT64_MAX;

	if (sfit_ask_nodes(&heard))
		smallest = sfit_explain_lenders(cluster, partition, &heard, &command->sizing.nodes);
	else
		sfit_text_printf(&command->notes,
				 "the controller does not list its nodes, so those of partition %s "
				 "count as lending memory\n",
				 partition->name);
	return smallest;
}

// What `sizing` and `retry` would do. The controller gives each user only their own earlier runs.
static void try_sizing(struct command *command, const struct sfit_request *request)
{
	const struct passwd *owner = command->user ? getpwnam(command->user) : NULL;
	const bool is_own =
		!sfit_saved_cluster() && (!command->user || (owner && owner->pw_uid == getuid()));
	struct sfit_sizing_trial *trial = &command->sizing;
	struct sfit_history history = {0};
	sfit_auto_text line = {0};

	const char *label = sfit_own_option(command->verdicts, "sfit_sfit_kind=");

	// As slurmctld would have it, with a label from the script.
	sfit_text_add(&line, "sbatch");
	if (label)
		sfit_text_printf(&line, " --sfit-kind=%.*s", (int)strcspn(label, ","), label);
	for (int i = 1; i < command->call.argc; i++)
		sfit_text_printf(&line, " %s", command->call.argv[i]);

	bool is_told_nothing;
	const struct sfit_kind kind =
		sfit_kind_to_size(&command->verdicts->job, sfit_text_str(&line), &is_told_nothing);
	struct sfit_candidate candidate = {
		.accepted = {command->loaded.policy, request, command->verdicts, kind.name,
			     time(NULL)},
		.is_batch = !command->interactive,
		.is_lone = command->submission.count == 1,
		.requeues_by_default = !command->cluster || slurm_conf.job_requeue,
		.is_from_batchtools = sfit_is_from_batchtools(sfit_text_str(&line)),
		.has_deadline = command->submission.has_deadline,
		.has_mem_update = command->submission.has_mem_update,
		.is_from_snakemake_7 = command->is_from_snakemake_7 ||
				       sfit_is_from_snakemake_7(sfit_text_str(&line)),
		.why_site_cannot_lend = command->cluster && is_own
						? sfit_why_site_cannot_lend(&slurm_conf)
						: "the owner's earlier runs are not known here",
		.smallest_lender = smallest_lender,
		.context = command};

	trial->sizing = sfit_sizing_of(command->verdicts);
	if (trial->sizing != SFIT_SIZING_OFF && *kind.name && command->cluster && is_own)
		ask_for_runs(&kind, &history);

	struct sfit_past_kind *past = sfit_history_find(&history, sfit_kind_key(getuid(), &kind));

	candidate.past = past;
	sfit_make_plan(&candidate, &trial->planning, &trial->lines);
	if (past && !is_told_nothing && !trial->planning.reservation.value)
		sfit_hint(&candidate.accepted, past, list_running, &trial->lines);
	sfit_history_free(&history);
}

// sbatch puts the working directory before a relative path. srun and salloc send no path.
static char *as_sent(struct command *command, const job_desc_msg_t *desc, char *path)
{
	if (command->interactive)
		return NULL;
	if (!path || *path == '/')
		return path;
	return (char *)sfit_pool_printf(&command->submission.pool, "%s/%s", desc->work_dir, path);
}

static bool judge(struct command *command, job_desc_msg_t *desc)
{
	struct sfit_request request = {.cluster = command->cluster, .wants_trace = true};
	char host[256] = "";
	struct sfit_pool *pool = &command->submission.pool;

	if (command->interactive)
		desc->script = NULL;
	if (!desc->work_dir || *desc->work_dir != '/') {
		char *here = command->test ? strdup("/") : get_current_dir_name();

		desc->work_dir =
			(char *)sfit_pool_printf(pool, "%s%s%s", here ? here : "",
						 desc->work_dir && !command->test ? "/" : "",
						 desc->work_dir ? desc->work_dir : "");
		free(here);
	}
	desc->std_out = as_sent(command, desc, desc->std_out);
	desc->std_err = as_sent(command, desc, desc->std_err);
	if (!sfit_job_from_desc(desc, &request.job, pool, &command->why))
		return false;
	const char *own_options = sfit_job_word(&request.job, SFIT_SPANK);

	if (!command->test && !sfit_saved_cluster())
		gethostname(host, sizeof(host) - 1);
	sfit_job_set_word(&request.job, SFIT_SUBMIT_HOST,
			  command->submit_host ? command->submit_host
					       : sfit_pool_copy(pool, host, strcspn(host, ".")));
	sfit_job_set_word(&request.job, SFIT_SPANK,
			  sfit_pool_printf(pool, "%s%s%s", sfit_text_str(&command->spank),
					   command->spank.length && own_options ? "," : "",
					   own_options ? own_options : ""));
	sfit_request_set_owner(&request, command->owner);
	if (!command->is_offline)
		request.accounts = &command->accounts.for_engine;
	add_defaults(command, &request);

	struct sfit_verdict *verdict = &command->verdicts[command->verdict_count++];

	sfit_decide(command->loaded.policy, &request, verdict);
	if (command->verdict_count == 1)
		command->request = request;
	if (verdict->accepted && command->verdict_count == 1 && !command->test)
		try_sizing(command, &request);
	if (!verdict->partition && verdict->accepted && !verdict->exempt)
		sfit_text_add(&command->notes,
			      "no default partition is known, so no partition's limits "
			      "were applied; give -p or --default-partition\n");
	return true;
}

static bool is_in_force(const struct sfit_loaded_policy *loaded)
{
	sfit_auto_text words = {0};

	return sfit_controller_call(SFIT_CALL_status, NULL, &words) != SFIT_ANSWER_STORED ||
	       strstr(sfit_text_str(&words), loaded->digest.text);
}

// sbatch runs its filters before it sends the request, and slurmctld its other plugins after sfit.
static void note_other_plugins(struct sfit_text *notes)
{
	const char *filters = slurm_conf.cli_filter_plugins,
		   *plugins = slurm_conf.job_submit_plugins;

	if (filters && *filters && !strstr(filters, "none"))
		sfit_text_printf(notes,
				 "CliFilterPlugins=%s may change or refuse the request before the "
				 "policy sees it; \"sbatch --test-only\" shows the real verdict\n",
				 filters);
	if (plugins && strchr(plugins, ','))
		sfit_text_printf(notes,
				 "the others of JobSubmitPlugins=%s may change or refuse the job "
				 "too; \"sbatch --test-only\" shows the real verdict\n",
				 plugins);
}

static void add_notes(struct command *command)
{
	const char *clusters = command->submission.clusters;
	const char *own = slurm_conf.cluster_name;

	if (clusters && (!own || strcmp(clusters, own) != 0))
		sfit_text_add(&command->notes, "--clusters may send the job to another cluster; "
					       "this is the verdict of this one\n");
	note_other_plugins(&command->notes);
	if (command->cluster && !command->config && !command->test && !sfit_saved_cluster() &&
	    !is_in_force(&command->loaded))
		sfit_text_add(
			&command->notes,
			"this host's sfit.yaml is not the policy in force on the controller\n");
	if (sfit_policy_tested_fields(command->loaded.policy) & SFIT_BIT(SFIT_ACCOUNT_TREE) &&
	    (command->is_offline || command->accounts.missed_an_account))
		sfit_text_add(&command->notes, "the accounts above the job's are not known here, "
					       "so account-tree matches only its own\n");
}

static int try_request(struct command *command)
{
	if (!read_script(command) || !find_owner(command) ||
	    !sfit_sbatch_read(&command->call, &command->submission, &command->why))
		return SFIT_EXIT_TROUBLE;

	sfit_known_accounts_start(&command->accounts, command->owner->name);

	struct sfit_trial trial = {
		command->verdicts,	   command->submission.count, true, NULL, &command->sizing,
		&command->loaded.findings, &command->request};

	for (size_t i = 0; i < trial.count; i++) {
		if (!judge(command, &command->submission.components[i]))
			return SFIT_EXIT_TROUBLE;
		trial.accepted &= command->verdicts[i].accepted;
	}
	add_notes(command);
	trial.notes = sfit_text_str(&command->notes);
	if (command->test) {
		command->test->check(&trial, command->test->context);
	} else if (!command->json) {
		sfit_try_print_text(&trial);
	} else if (!sfit_try_print_json(&trial)) {
		sfit_text_add(&command->why, "cannot write the JSON");
		return SFIT_EXIT_TROUBLE;
	}
	return trial.accepted ? SFIT_EXIT_OK : SFIT_EXIT_NO;
}

static int run(struct command *command)
{
	struct sfit_cluster *cluster = NULL;
	int status = SFIT_EXIT_TROUBLE;

	if (command->saved_cluster) {
		command->is_offline = false;
		if (!sfit_use_saved_cluster(command->saved_cluster, &command->why))
			return status;
	}

	const enum sfit_load_status loading =
		(command->is_offline || command->saved_cluster
			 ? sfit_load_policy
			 : sfit_load_site_policy)(command->config, &command->loaded);

	if (loading != SFIT_LOAD_OK) {
		fputs(sfit_text_str(&command->loaded.why), stderr);
		if (loading == SFIT_LOAD_MISSING && !command->config)
			fputs("Without that file sfit has no policy to try, and leaves every "
			      "request as it is.\n",
			      stderr);
	} else {
		command->cluster = cluster = command->is_offline ? NULL : sfit_find_cluster();
		status = try_request(command);
	}
	sfit_cluster_free(cluster);
	sfit_unload_policy(&command->loaded);
	return status;
}

static void clean_up(struct command *command)
{
	for (size_t i = 0; i < command->verdict_count; i++)
		sfit_verdict_free(&command->verdicts[i]);
	sfit_known_accounts_free(&command->accounts);
	sfit_text_free(&command->spank);
	free(command->owner);
	sfit_pool_free(&command->submission.pool);
	sfit_text_free(&command->extra_groups);
	sfit_text_free(&command->script);
	sfit_text_free(&command->sizing.lines);
	sfit_text_free(&command->sizing.nodes);
	sfit_text_free(&command->notes);
	sfit_text_free(&command->why);
}

bool sfit_try_case(const struct sfit_try_case *test, struct sfit_text *why)
{
	struct command command = {.test = test, .loaded = *test->loaded, .cluster = test->cluster};
	bool is_tried = read_own_options(&command, test->argc, test->argv);

	command.call.environment = (char *[]){NULL};
	is_tried = is_tried && try_request(&command) != SFIT_EXIT_TROUBLE;
	sfit_text_add_bytes(why, command.why.data, command.why.length);
	clean_up(&command);
	return is_tried;
}

int sfit_try_main(int argc, char **argv)
{
	struct command command = {0};
	int status = SFIT_EXIT_TROUBLE;

	if (read_own_options(&command, argc, argv))
		status = command.help ? (fputs(usage, stdout), SFIT_EXIT_OK) : run(&command);
	if (command.why.length)
		fprintf(stderr, "sfit try: %s\n", sfit_text_str(&command.why));
	clean_up(&command);
	return status;
}
