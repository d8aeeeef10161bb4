// SPDX-License-Identifier: GPL-2.0-or-later
// The thread that watches sfit.yaml and the files that it names, and keeps a bundle of the last
// good policy under StateSaveLocation.
#include "common/policy/config/config.h"
#include "common/policy/model.h"
#include "common/util/hash.h"
#include "common/util/file.h"
#include "job_submit/cache/current.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define POLL_MS 1000
#define SETTLE_MS 200
#define FINDINGS_LOGGED 20

// The result of reading the policy's files once. Start from {0}.
struct reading {
	struct sfit_files files;
	struct sfit_findings findings;
	struct sfit_policy *policy;
};

// Only the thread uses these.
static struct sfit_text config, saved; // paths
static struct sfit_files acted_on;
static struct reading pending;
static struct sfit_text unsaved; // a good policy that could not be saved yet
static struct sfit_loaded *in_force;

static void free_reading(struct reading *reading)
{
	sfit_files_free(&reading->files);
	sfit_findings_free(&reading->findings);
	sfit_policy_free(reading->policy);
	reading->policy = NULL;
}

static void read_pending(void)
{
	free_reading(&pending);
	pending.files.path = sfit_text_str(&config);
	pending.files.objection = sfit_why_unsafe;
	pending.policy = sfit_config_read_files(&pending.files, &pending.findings);
}

static void log_mistakes(const struct sfit_findings *findings, const char *path)
{
	size_t logged = 0;

	for (const struct sfit_finding *finding = findings->first; finding;
	     finding = finding->next) {
		sfit_auto_text line = {0};

		if (finding->is_warning || logged++ >= FINDINGS_LOGGED)
			continue;
		sfit_finding_format(findings, finding, path, &line);
		slurm_error("sfit: %s", sfit_text_str(&line));
	}
	if (logged > FINDINGS_LOGGED)
		slurm_error("sfit: %s has %zu more mistakes", path, logged - FINDINGS_LOGGED);
}

// Takes over the policy. NULL if there is none, or memory ran out.
static struct sfit_loaded *new_loaded(struct sfit_policy *policy, const struct sfit_text *bundle,
				      bool is_private)
{
	struct sfit_loaded *loaded =
		policy && !bundle->failed
			? calloc(1, sizeof(*loaded) +
					    sfit_section_count(policy) * sizeof(*loaded->counts))
			: NULL;

	if (!loaded) {
		sfit_policy_free(policy);
		return NULL;
	}
	loaded->policy = policy;
	loaded->digest = sfit_digest(bundle->data, bundle->length);
	loaded->since = time(NULL);
	if (!is_private)
		sfit_text_add_bytes(&loaded->content, bundle->data, bundle->length);
	return loaded;
}

static bool read_saved(struct sfit_text *bundle)
{
	sfit_auto_fd fd = open(sfit_text_str(&saved), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	struct stat status;

	if (fd < 0 || fstat(fd, &status) != 0)
		return false;
	errno = EPERM;
	return !sfit_why_unsafe(saved.data, &status, R_OK) &&
	       sfit_file_read_fd(fd, SFIT_BUNDLE_MAX_BYTES, bundle);
}

// An unchanged copy is left alone, since a standby controller shares it.
static bool save_policy(void)
{
	sfit_auto_text copy = {0};
	bool unchanged = read_saved(&copy) && copy.length == unsaved.length &&
			 memcmp(sfit_text_str(&copy), unsaved.data, copy.length) == 0;

	if (!unchanged &&
	    !sfit_file_replace(AT_FDCWD, sfit_text_str(&saved), 0600, unsaved.data, unsaved.length))
		return false;
	sfit_text_free(&unsaved);
	return true;
}

static void adopt(struct sfit_loaded *loaded, const struct sfit_text *bundle)
{
	static const char *const modes[SFIT_MODE_COUNT] = {"", ", in warn mode", ", in log mode"};

	sfit_text_free(&unsaved);
	sfit_text_add_bytes(&unsaved, bundle->data, bundle->length);
	if (!unsaved.failed && !save_policy())
		slurm_error("sfit: cannot save the policy in %s: %m", sfit_text_str(&saved));
	sfit_current_set_policy(in_force = loaded, SFIT_FILE_OK);
	slurm_info("sfit: policy %s from %s is in force%s", loaded->digest.text,
		   sfit_text_str(&config), modes[loaded->policy->mode]);
}

// Puts the saved policy into `in_force`. False if there is one, but it cannot be used.
static bool restore(void)
{
	sfit_auto_findings findings = {0};
	sfit_auto_text bundle = {0};

	if (!read_saved(&bundle)) {
		if (errno == ENOENT || errno == ENOTDIR)
			return true;
		slurm_error("sfit: cannot read %s: %m", sfit_text_str(&saved));
		return false;
	}
	in_force = new_loaded(sfit_config_read_saved(bundle.data, bundle.length, &findings),
			      &bundle, true);
	log_mistakes(&findings, sfit_text_str(&saved));
	return in_force;
}

// What was in force stays, also if that was no policy.
static void keep_last_good(enum sfit_file_state state)
{
	const char *path = sfit_text_str(&config);

	// There were limits, so losing both copies must not lift them.
	if (!in_force && !restore())
		state = SFIT_FILE_LOST;
	sfit_current_set_policy(in_force, state);
	if (in_force)
		slurm_error("sfit: %s %s; the last good policy, %s, stays in force", path,
			    state == SFIT_FILE_MISSING ? "has vanished" : "is rejected",
			    in_force->digest.text);
	else if (state == SFIT_FILE_MISSING)
		slurm_info("sfit: there is no %s, so jobs have no limits", path);
	else if (state != SFIT_FILE_LOST)
		slurm_error("sfit: %s is rejected; there has been no good policy, so jobs still "
			    "have no limits",
			    path);
	else
		slurm_error(
			"sfit: no usable policy, so all submissions are refused; run sfit check %s",
			path);
}

// Logs why the reading has no policy, unless sfit.yaml is missing.
static enum sfit_file_state explain_failure(const struct reading *reading)
{
	const struct sfit_lookup *lookup = reading->files.lookups;

	if (lookup && lookup->error == ENOENT)
		return SFIT_FILE_MISSING;
	if (lookup && lookup->problem)
		slurm_error("sfit: cannot %s %s: %s", lookup->error ? "read" : "use",
			    sfit_text_str(&config), lookup->problem);
	log_mistakes(&reading->findings, sfit_text_str(&config));
	while (lookup && !lookup->problem)
		lookup = lookup->next;
	if (!lookup || lookup->error == ENOENT)
		return SFIT_FILE_MISTAKEN;
	return lookup->error ? SFIT_FILE_UNREADABLE : SFIT_FILE_UNSAFE;
}

static void act_on_pending(void)
{
	sfit_auto_text bundle = {0};

	sfit_files_bundle(&pending.files, &bundle);

	struct sfit_loaded *loaded = new_loaded(pending.policy, &bundle, pending.files.is_private);

	if (loaded)
		adopt(loaded, &bundle);
	else
		keep_last_good(explain_failure(&pending));
	sfit_files_free(&acted_on);
	acted_on = pending.files;
	sfit_findings_free(&pending.findings);
	pending = (struct reading){0};
}

// Half-written files may be a valid policy, so act only on content that was read twice in a row.
static unsigned look_at_files(void)
{
	if (unsaved.length && !unsaved.failed)
		save_policy();
	if (!sfit_files_changed(&acted_on)) {
		free_reading(&pending);
	} else if (!sfit_files_changed(&pending.files)) {
		act_on_pending();
	} else {
		read_pending();
		return SETTLE_MS;
	}
	return POLL_MS;
}

static void read_first(void)
{
	const char *slurm_conf = sfit_paths.slurm_conf;

	sfit_text_printf(&config, "%.*s" SFIT_CONFIG_NAME, (int)(basename(slurm_conf) - slurm_conf),
			 slurm_conf);
	sfit_text_printf(&saved, "%s/sfit/policy.yaml", sfit_paths.state);
	read_pending();
	act_on_pending();
}

static void forget(void)
{
	sfit_current_set_policy(in_force = NULL, SFIT_FILE_MISSING);
	sfit_text_free(&config);
	sfit_text_free(&saved);
	sfit_text_free(&unsaved);
	sfit_files_free(&acted_on);
	free_reading(&pending);
}

struct sfit_worker sfit_policy_worker = SFIT_WORKER(.name = "sfit-reload", .begin = read_first,
						    .step = look_at_files, .end = forget);
