// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/doctor/checks.h"
#include "cli/files/policy_file.h"
#include "client/controller.h"
#include "common/base/file.h"
#include "common/config/digest.h"
#include "common/process/clock.h"

#include <envz.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

// How long the plugin may take to notice a changed file, or to start its publisher again.
enum { SETTLE_MS = 4000, RETRY_MS = 500 };

// The plugin's key=value words, as an envz vector.
struct status {
	char *words;
	size_t length;
};

static const char *said(const struct status *status, const char *key)
{
	const char *value = envz_get(status->words, status->length, key);

	return value ? value : "";
}

static bool says(const struct status *status, const char *key, const char *value)
{
	return strcmp(said(status, key), value) == 0;
}

static bool ask(struct sfit_diagnosis *diagnosis, struct status *status)
{
	struct sfit_text words = {0}, why = {0};
	enum sfit_probe probe = sfit_controller_status(&words, &why);

	free(status->words);
	*status = (struct status){0};
	argz_create_sep(sfit_text_str(&words), ' ', &status->words, &status->length);
	if (probe == SFIT_PROBE_NO_PLUGIN)
		sfit_problem(diagnosis, "Restart slurmctld, with sfit first in JobSubmitPlugins.",
			     "The running slurmctld has not loaded sfit.");
	else if (probe == SFIT_PROBE_FAILED)
		sfit_problem(
			diagnosis,
			"See that slurmctld runs, with sfit first in JobSubmitPlugins; its log "
			"says why not.",
			"sfit's plugin does not answer: %s", sfit_text_str(&why));
	sfit_text_free(&words);
	sfit_text_free(&why);
	return probe == SFIT_PROBE_ANSWERED;
}

// What the plugin should say of a good file; empty if this host has none.
static struct sfit_label check_file(struct sfit_diagnosis *diagnosis,
				    struct sfit_loaded_policy *loaded)
{
	enum sfit_load_status status = sfit_load_policy(NULL, loaded);
	const char *path = sfit_text_str(&loaded->path);
	struct sfit_label digest = {""};
	struct sfit_text bytes = {0};
	struct stat file;

	if (status == SFIT_LOAD_MISSING)
		sfit_not_checked(diagnosis, "There is no %s on this host.", path);
	else if (status == SFIT_LOAD_UNREADABLE)
		sfit_problem(diagnosis, "Let everyone read it: \"sfit try\" needs it too.", "%s",
			     sfit_text_str(&loaded->why));
	else if (status == SFIT_LOAD_MISTAKES)
		sfit_problem(diagnosis, "Correct them until \"sfit check\" is content.",
			     "%s has mistakes:\n%s", path, sfit_text_str(&loaded->why));
	else if (stat(path, &file) == 0 && (file.st_mode & S_IWOTH))
		sfit_problem(diagnosis, "Run chmod o-w on it.",
			     "Anyone can write to %s, so the plugin does not take it.", path);
	else if (sfit_file_read(AT_FDCWD, path, SFIT_CONFIG_MAX_BYTES, &bytes))
		digest = sfit_config_digest(bytes.data, bytes.length);
	sfit_text_free(&bytes);
	return digest;
}

static void check_policy(struct sfit_diagnosis *diagnosis, const struct status *status,
			 const char *path, const char *digest)
{
	static const char look[] = "Run \"sfit check\" on the controller, and see slurmctld's log.";
	bool has_policy = !says(status, "policy", "none");

	if (says(status, "file", "rejected"))
		sfit_problem(diagnosis, look, "slurmctld has rejected its sfit.yaml, and %s.",
			     has_policy ? "keeps to the last good one" : "refuses every job");
	else if (says(status, "file", "missing") && has_policy)
		sfit_problem(
			diagnosis,
			"Put it back, from sfit/policy.yaml in StateSaveLocation. For no "
			"limits, let it hold only \"version: 1\".",
			"The controller's sfit.yaml is gone, and the last one is still in force.");
	else if (*digest && !says(status, "policy", digest))
		sfit_problem(diagnosis, "Keep the same sfit.yaml on the controller and here.",
			     "%s is not the policy in force.", path);
	else if (has_policy && !*digest)
		sfit_passed(diagnosis, "The controller has a policy in force.");
	else if (has_policy)
		sfit_passed(diagnosis, "%s is in force.", path);
	else
		sfit_passed(diagnosis, "There is no sfit.yaml, and so there are no limits.");
}

static void check_journal(struct sfit_diagnosis *diagnosis, const struct status *status)
{
	static const char look[] = "Lines with \"sfit\" in slurmctld's log name the cause.";
	long backlog = strtol(said(status, "backlog"), NULL, 10);
	long oldest = strtol(said(status, "oldest"), NULL, 10);

	if (says(status, "journal", "off"))
		return;
	if (says(status, "journal", "failing"))
		sfit_problem(
			diagnosis,
			"See that StateSaveLocation has room and that SlurmUser owns sfit/ in it.",
			"The controller cannot write its journal; reports wait on the nodes.");
	else if (says(status, "journal", "full"))
		sfit_problem(diagnosis, look,
			     "The controller's journal is full; reports wait on the nodes.");
	else if (!says(status, "publisher", "running"))
		sfit_problem(diagnosis, look, "The publisher, sfit-relay, does not run.");
	else if (backlog && oldest >= SFIT_BACKLOG_SECONDS)
		sfit_problem(
			diagnosis, look,
			"%ld report(s) wait in the controller's journal, the oldest for %ld s.",
			backlog, oldest);
	else
		sfit_passed(diagnosis, "The controller's journal has no backlog.");
}

static bool has_settled(const struct status *status, const char *digest)
{
	return (!*digest || (says(status, "policy", digest) && says(status, "file", "ok"))) &&
	       (says(status, "journal", "off") || says(status, "publisher", "running"));
}

static bool ask_until_settled(struct sfit_diagnosis *diagnosis, struct status *status,
			      const char *digest)
{
	int64_t deadline = sfit_clock_ms() + SETTLE_MS;

	while (ask(diagnosis, status)) {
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
	struct status status = {0};
	struct sfit_label digest = check_file(diagnosis, &loaded);

	if (loaded.policy)
		settings = sfit_policy_record(loaded.policy);
	if (ask_until_settled(diagnosis, &status, digest.text)) {
		if (says(&status, "version", PACKAGE_VERSION))
			sfit_passed(diagnosis, "slurmctld runs sfit " PACKAGE_VERSION ".");
		else
			sfit_warning(diagnosis, "Upgrade the older one; slurmctld needs a restart.",
				     "slurmctld runs sfit %s, and this is " PACKAGE_VERSION ".",
				     said(&status, "version"));
		check_policy(diagnosis, &status, sfit_text_str(&loaded.path), digest.text);
		check_journal(diagnosis, &status);
	}
	free(status.words);
	sfit_unload_policy(&loaded);
	return settings;
}
