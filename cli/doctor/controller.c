// SPDX-License-Identifier: GPL-2.0-or-later
// Asks the plugin in slurmctld for its status, and runs the checks that need the answer.
#include "cli/doctor/checks.h"
#include "client/controller.h"
#include "common/policy/cluster/cluster.h"
#include "common/util/clock.h"

#include <envz.h>
#include <stdlib.h>
#include <string.h>

// How long the plugin may take to notice a changed file, or to start a relay again.
enum { SETTLE_MS = 4000, RETRY_MS = 500 };

const char *sfit_status_value(const struct sfit_status *status, const char *key)
{
	const char *value = envz_get(status->words, status->length, key);

	return value ? value : "";
}

long long sfit_status_number(const struct sfit_status *status, const char *key)
{
	return strtoll(sfit_status_value(status, key), NULL, 10);
}

bool sfit_status_is(const struct sfit_status *status, const char *key, const char *value)
{
	return strcmp(sfit_status_value(status, key), value) == 0;
}

int sfit_status_ask(struct sfit_status *status)
{
	sfit_auto_text words = {0};
	const int answer = sfit_controller_call(SFIT_CALL_status, NULL, &words);

	free(status->words);
	*status = (struct sfit_status){0};
	argz_create_sep(sfit_text_str(&words), ' ', &status->words, &status->length);
	return answer;
}

static bool follows_another_plugin(void)
{
	const char *list = slurm_conf.job_submit_plugins;

	return list && sfit_plugins_after_sfit(strchr(list, ','));
}

// False, after a problem has been noted, if the plugin does not answer.
static bool ask_status(struct sfit_diagnosis *diagnosis, struct sfit_status *status)
{
	const int answer = sfit_status_ask(status);

	if (answer != SFIT_ANSWER_STORED && follows_another_plugin())
		sfit_problem(
			diagnosis,
			"Put sfit first, or begin slurm_job_submit() in job_submit.lua with: if "
			"job_desc.array_inx and not job_desc.script then return slurm.SUCCESS end",
			"sfit's plugin does not answer: %s. A plugin before it in "
			"JobSubmitPlugins=%s may refuse or change sfit's calls.",
			sfit_controller_explain(answer), slurm_conf.job_submit_plugins);
	else if (answer == SFIT_ANSWER_NO_PLUGIN)
		sfit_problem(diagnosis, "Restart slurmctld, with sfit in JobSubmitPlugins.",
			     "The running slurmctld has not loaded sfit.");
	else if (answer != SFIT_ANSWER_STORED)
		sfit_problem(diagnosis,
			     "See that slurmctld runs, with sfit in JobSubmitPlugins; its log "
			     "says why not.",
			     "sfit's plugin does not answer: %s", sfit_controller_explain(answer));
	return answer == SFIT_ANSWER_STORED;
}

static void check_journal(struct sfit_diagnosis *diagnosis, const struct sfit_status *status)
{
	static const char look[] = "Lines with \"sfit\" in slurmctld's log name the cause.";
	long backlog = sfit_status_number(status, "backlog");
	long oldest = sfit_status_number(status, "oldest");

	if (sfit_status_is(status, "journal", "off"))
		return;
	if (sfit_status_is(status, "journal", "failing"))
		sfit_problem(
			diagnosis,
			"See that StateSaveLocation has room and that SlurmUser owns sfit/ in it.",
			"The controller cannot write its journal; reports wait on the nodes.");
	else if (sfit_status_is(status, "journal", "full"))
		sfit_problem(diagnosis, look,
			     "The controller's journal is full; reports wait on the nodes.");
	else if (!sfit_status_is(status, "publisher", "running"))
		sfit_problem(diagnosis, look, "The publisher, sfit-relay, does not run.");
	else if (backlog && oldest >= SFIT_BACKLOG_SECONDS)
		sfit_problem(
			diagnosis, look,
			"%ld report(s) wait in the controller's journal, the oldest for %ld s.",
			backlog, oldest);
	else
		sfit_passed(diagnosis, "The controller's journal has no backlog.");
}

static bool has_settled(const struct sfit_status *status, const char *digest)
{
	return (!*digest || (sfit_status_is(status, "policy", digest) &&
			     sfit_status_is(status, "file", "ok"))) &&
	       sfit_status_is(status, "cluster", "ok") &&
	       (sfit_status_is(status, "journal", "off") ||
		sfit_status_is(status, "publisher", "running"));
}

static bool ask_until_settled(struct sfit_diagnosis *diagnosis, struct sfit_status *status,
			      const char *digest)
{
	int64_t deadline = sfit_clock_ms() + SETTLE_MS;

	while (ask_status(diagnosis, status)) {
		if (has_settled(status, digest) || !sfit_clock_until(deadline))
			return true;
		sfit_clock_pause(RETRY_MS);
	}
	return false;
}

struct sfit_record_settings sfit_doctor_check_controller(struct sfit_diagnosis *diagnosis)
{
	struct sfit_record_settings settings = {0};
	struct sfit_loaded_policy loaded = {0};
	struct sfit_status status = {0};
	struct sfit_label digest = sfit_doctor_check_policy_file(diagnosis, &loaded);

	if (loaded.policy)
		settings = sfit_policy_record(loaded.policy);
	diagnosis->check = "controller";
	if (ask_until_settled(diagnosis, &status, digest.text)) {
		if (sfit_status_is(&status, "version", PACKAGE_VERSION))
			sfit_passed(diagnosis, "slurmctld runs sfit " PACKAGE_VERSION ".");
		else
			sfit_warning(diagnosis, "Upgrade the older one; slurmctld needs a restart.",
				     "slurmctld runs sfit %s, and this is " PACKAGE_VERSION ".",
				     sfit_status_value(&status, "version"));
		diagnosis->check = "policy";
		sfit_doctor_check_policy(diagnosis, &status, &loaded, digest.text);
		diagnosis->check = "journal";
		check_journal(diagnosis, &status);
		diagnosis->check = "nodes";
		sfit_doctor_check_nodes(diagnosis, &status);
		diagnosis->check = "history";
		sfit_passed(diagnosis, "The controller's history has %s run(s) of %s kind(s).",
			    sfit_status_value(&status, "runs"),
			    sfit_status_value(&status, "kinds"));
	}
	free(status.words);
	sfit_unload_policy(&loaded);
	return settings;
}
