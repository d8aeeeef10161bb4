// SPDX-License-Identifier: GPL-2.0-or-later
// The thread that watches sfit.yaml, and keeps a copy of the last good one under StateSaveLocation.
#include "common/policy/config/config.h"
#include "common/policy/model.h"
#include "common/util/hash.h"
#include "common/util/file.h"
#include "job_submit/cache/current.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define POLL_MS 1000
#define SETTLE_MS 200
#define FINDINGS_LOGGED 20

// The result of reading a file once.
struct reading {
	struct sfit_text content;
	int error;	     // an errno, or 0
	const char *problem; // other than an errno, or NULL
	bool is_public;
};

// Only the thread uses these.
static struct sfit_text config, saved; // paths
static struct reading acted_on, previous;
static struct sfit_text unsaved; // a good policy that could not be saved yet
static struct sfit_loaded *in_force;

// The content is compared, not the times: those miss quick edits, and lag on network file systems.
static struct reading read_file(const struct sfit_text *path)
{
	struct reading reading = {0};
	struct stat status = {0};
	sfit_auto_fd fd = open(sfit_text_str(path), O_RDONLY | O_CLOEXEC | O_NONBLOCK);

	if (fd < 0 || fstat(fd, &status) != 0)
		reading.error = errno;
	else if (!S_ISREG(status.st_mode))
		reading.problem = "it is not a regular file";
	else if (status.st_mode & S_IWOTH)
		reading.problem = "it is writable by others; chmod o-w it";
	else if ((size_t)status.st_size > SFIT_CONFIG_MAX_BYTES)
		reading.problem = "it is larger than 4 MiB";
	else
		reading.error =
			sfit_file_read_fd(fd, SFIT_CONFIG_MAX_BYTES, &reading.content) ? 0 : errno;
	reading.is_public = !reading.error && status.st_mode & S_IROTH;
	return reading;
}

static bool same_text(const struct sfit_text *a, const struct sfit_text *b)
{
	return a->length == b->length && !memcmp(sfit_text_str(a), sfit_text_str(b), a->length);
}

static bool same_reading(const struct reading *a, const struct reading *b)
{
	return a->error == b->error && a->problem == b->problem && a->is_public == b->is_public &&
	       same_text(&a->content, &b->content);
}

static void log_findings(const struct sfit_findings *findings, const char *path)
{
	size_t logged = 0;

	for (const struct sfit_finding *finding = findings->first; finding; finding = finding->next)
		if (!finding->is_warning && logged++ < FINDINGS_LOGGED)
			slurm_error("sfit: %s:%d: %s", path, finding->line, finding->text);
	if (logged > FINDINGS_LOGGED)
		slurm_error("sfit: %s has %zu more mistakes", path, logged - FINDINGS_LOGGED);
}

// NULL if the file is no good policy. Logs why, unless the file is missing.
static struct sfit_loaded *parse(const struct reading *reading, const struct sfit_text *path)
{
	const char *name = sfit_text_str(path), *bytes = sfit_text_str(&reading->content);
	sfit_auto_findings findings = {0};

	errno = reading->error;
	if (reading->problem)
		slurm_error("sfit: cannot use %s: %s", name, reading->problem);
	else if (reading->error && reading->error != ENOENT)
		slurm_error("sfit: cannot read %s: %m", name);
	if (reading->problem || reading->error)
		return NULL;

	struct sfit_policy *policy = sfit_config_read(bytes, reading->content.length, &findings);
	struct sfit_loaded *loaded =
		policy ? calloc(1, sizeof(*loaded) +
					   sfit_section_count(policy) * sizeof(*loaded->counts))
		       : NULL;

	log_findings(&findings, name);
	if (!loaded) {
		sfit_policy_free(policy);
		return NULL;
	}
	loaded->policy = policy;
	loaded->digest = sfit_digest(bytes, reading->content.length);
	loaded->since = time(NULL);
	if (reading->is_public)
		sfit_text_add_bytes(&loaded->content, bytes, reading->content.length);
	return loaded;
}

// An unchanged copy is left alone, since a standby controller shares it.
static bool save_policy(void)
{
	struct reading copy = read_file(&saved);
	bool unchanged = same_text(&copy.content, &unsaved);

	sfit_text_free(&copy.content);
	if (!unchanged &&
	    !sfit_file_replace(AT_FDCWD, sfit_text_str(&saved), 0600, unsaved.data, unsaved.length))
		return false;
	sfit_text_free(&unsaved);
	return true;
}

static void adopt(struct sfit_loaded *loaded, const struct sfit_text *content)
{
	static const char *const modes[SFIT_MODE_COUNT] = {"", ", in warn mode", ", in log mode"};

	sfit_text_free(&unsaved);
	sfit_text_add_bytes(&unsaved, content->data, content->length);
	if (!unsaved.failed && !save_policy())
		slurm_error("sfit: cannot save the policy in %s: %m", sfit_text_str(&saved));
	sfit_current_set_policy(in_force = loaded, SFIT_FILE_OK);
	slurm_info("sfit: policy %s from %s is in force%s", loaded->digest.text,
		   sfit_text_str(&config), modes[loaded->policy->mode]);
}

static void keep_last_good(enum sfit_file_state state)
{
	const char *path = sfit_text_str(&config);
	struct sfit_loaded *loaded = in_force;

	if (!loaded) {
		struct reading copy = read_file(&saved);

		loaded = parse(&copy, &saved);
		sfit_text_free(&copy.content);
		// There were limits, so losing both copies must not lift them.
		if (!loaded && copy.error != ENOENT && copy.error != ENOTDIR)
			state = state == SFIT_FILE_MISSING ? SFIT_FILE_MISTAKEN : state;
	}
	sfit_current_set_policy(in_force = loaded, state);
	if (loaded)
		slurm_error("sfit: %s %s; the last good policy, %s, stays in force", path,
			    state == SFIT_FILE_MISSING ? "has vanished" : "is rejected",
			    loaded->digest.text);
	else if (state == SFIT_FILE_MISSING)
		slurm_info("sfit: there is no %s, so jobs have no limits", path);
	else
		slurm_error(
			"sfit: no usable policy, so all submissions are refused; run sfit check %s",
			path);
}

static enum sfit_file_state failure_of(const struct reading *reading)
{
	if (reading->error)
		return reading->error == ENOENT ? SFIT_FILE_MISSING : SFIT_FILE_UNREADABLE;
	return reading->problem ? SFIT_FILE_UNSAFE : SFIT_FILE_MISTAKEN;
}

// Keeps the reading, and frees the one before.
static void act_on(struct reading reading)
{
	struct sfit_loaded *loaded = parse(&reading, &config);

	if (loaded)
		adopt(loaded, &reading.content);
	else
		keep_last_good(failure_of(&reading));
	sfit_text_free(&acted_on.content);
	acted_on = reading;
}

// A half-written file may be a valid policy, so act only on content that was read twice in a row.
static unsigned look_at_file(void)
{
	struct reading reading = read_file(&config);
	bool settled = same_reading(&reading, &previous);

	if (unsaved.length && !unsaved.failed)
		save_policy();
	sfit_text_free(&previous.content);
	previous = (struct reading){.error = -1};
	if (same_reading(&reading, &acted_on)) {
		sfit_text_free(&reading.content);
	} else if (settled) {
		act_on(reading);
	} else {
		previous = reading;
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
	previous.error = -1;
	act_on(read_file(&config));
}

static void forget(void)
{
	sfit_current_set_policy(in_force = NULL, SFIT_FILE_MISSING);
	sfit_text_free(&config);
	sfit_text_free(&saved);
	sfit_text_free(&unsaved);
	sfit_text_free(&acted_on.content);
	sfit_text_free(&previous.content);
}

struct sfit_worker sfit_policy_worker = SFIT_WORKER(.name = "sfit-reload", .begin = read_first,
						    .step = look_at_file, .end = forget);
