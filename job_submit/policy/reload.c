// SPDX-License-Identifier: GPL-2.0-or-later
#include "job_submit/policy/reload.h"

#include "common/base/file.h"
#include "common/config/config.h"
#include "common/config/digest.h"
#include "job_submit/policy/owners.h"
#include "job_submit/slurmctld.h"
#include "job_submit/worker.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define POLL_MS 1000
#define SETTLE_MS 200
#define FINDINGS_LOGGED 20

// One look at a file.
struct reading {
	struct sfit_text content;
	int error;	     // an errno, or 0
	const char *problem; // other than an errno, or NULL
};

static unsigned look_at_file(void);
static struct sfit_worker worker = SFIT_WORKER(look_at_file);

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct sfit_loaded *current;
static enum sfit_file_state file_state;

// The worker's own.
static struct sfit_text config, saved; // paths
static struct reading acted_on, previous;
static struct sfit_text unsaved; // a good policy that could not be saved yet

struct sfit_loaded *sfit_policy_hold(enum sfit_file_state *state)
{
	pthread_mutex_lock(&lock);

	struct sfit_loaded *loaded = current;

	if (loaded)
		loaded->holders++;
	*state = file_state;
	pthread_mutex_unlock(&lock);
	return loaded;
}

void sfit_policy_release(struct sfit_loaded *loaded)
{
	if (!loaded)
		return;
	pthread_mutex_lock(&lock);
	bool last = --loaded->holders == 0;
	pthread_mutex_unlock(&lock);

	if (last) {
		sfit_policy_free(loaded->policy);
		free(loaded);
	}
}

static void publish(struct sfit_loaded *loaded, enum sfit_file_state state)
{
	pthread_mutex_lock(&lock);
	struct sfit_loaded *old = current;
	current = loaded;
	file_state = state;
	pthread_mutex_unlock(&lock);

	if (old != loaded)
		sfit_policy_release(old);
}

// The content is compared, not the times: those miss quick edits, and lag on network file systems.
static struct reading read_file(const struct sfit_text *path)
{
	struct reading reading = {0};
	struct stat status;
	int fd = open(sfit_text_str(path), O_RDONLY | O_CLOEXEC | O_NONBLOCK);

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
	if (fd >= 0)
		close(fd);
	return reading;
}

static bool same_text(const struct sfit_text *a, const struct sfit_text *b)
{
	return a->length == b->length && !memcmp(sfit_text_str(a), sfit_text_str(b), a->length);
}

static bool same_reading(const struct reading *a, const struct reading *b)
{
	return a->error == b->error && a->problem == b->problem &&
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

static void list_names(const struct sfit_policy *policy, enum sfit_field field,
		       struct sfit_text *lines)
{
	for (const char *const *name = sfit_policy_names(policy, field); name && *name; name++)
		sfit_text_printf(lines, "%s\n", *name);
}

static void expect_owners(const struct sfit_policy *policy)
{
	struct sfit_text users = {0}, groups = {0};

	list_names(policy, SFIT_USER, &users);
	list_names(policy, SFIT_GROUP, &groups);
	sfit_owners_expect(sfit_text_str(&users), sfit_text_str(&groups));
	sfit_text_free(&users);
	sfit_text_free(&groups);
}

// Logs why, if there is no policy to be had. A missing file is for the caller to explain.
static struct sfit_loaded *parse(const struct reading *reading, const struct sfit_text *path)
{
	const char *name = sfit_text_str(path), *bytes = sfit_text_str(&reading->content);
	struct sfit_findings findings = {0};

	errno = reading->error;
	if (reading->problem)
		slurm_error("sfit: cannot use %s: %s", name, reading->problem);
	else if (reading->error && reading->error != ENOENT)
		slurm_error("sfit: cannot read %s: %m", name);
	if (reading->problem || reading->error)
		return NULL;

	struct sfit_policy *policy = sfit_config_read(bytes, reading->content.length, &findings);
	struct sfit_loaded *loaded = policy ? malloc(sizeof(*loaded)) : NULL;

	log_findings(&findings, name);
	sfit_findings_free(&findings);
	if (!loaded) {
		sfit_policy_free(policy);
		return NULL;
	}
	*loaded =
		(struct sfit_loaded){policy, sfit_config_digest(bytes, reading->content.length), 1};
	expect_owners(policy);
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
	sfit_text_free(&unsaved);
	sfit_text_add_bytes(&unsaved, content->data, content->length);
	if (!unsaved.failed && !save_policy())
		slurm_error("sfit: cannot save the policy in %s: %m", sfit_text_str(&saved));
	publish(loaded, SFIT_FILE_OK);
	slurm_info("sfit: policy %s from %s is in force%s", loaded->digest.text,
		   sfit_text_str(&config),
		   sfit_policy_only_warns(loaded->policy) ? ", in warn mode" : "");
}

static void keep_last_good(enum sfit_file_state state)
{
	const char *path = sfit_text_str(&config);
	struct sfit_loaded *loaded = current;

	if (!loaded) {
		struct reading copy = read_file(&saved);

		loaded = parse(&copy, &saved);
		sfit_text_free(&copy.content);
		// There were limits, so losing both copies must not lift them.
		if (!loaded && copy.error != ENOENT && copy.error != ENOTDIR)
			state = SFIT_FILE_REJECTED;
	}
	publish(loaded, state);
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

// Takes over the reading.
static void act_on(struct reading reading)
{
	struct sfit_loaded *loaded = parse(&reading, &config);

	if (loaded)
		adopt(loaded, &reading.content);
	else
		keep_last_good(reading.error == ENOENT ? SFIT_FILE_MISSING : SFIT_FILE_REJECTED);
	sfit_text_free(&acted_on.content);
	acted_on = reading;
}

// Half of a file that is being written may be a good policy too, so a change must be seen twice.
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

void sfit_reload_start(const char *config_path, const char *saved_path)
{
	sfit_text_add(&config, config_path);
	sfit_text_add(&saved, saved_path);
	previous.error = -1;
	act_on(read_file(&config));
	sfit_worker_start(&worker, "sfit-reload");
}

void sfit_reload_wake(void)
{
	sfit_worker_wake(&worker);
}

void sfit_reload_stop(void)
{
	sfit_worker_stop(&worker);
	publish(NULL, SFIT_FILE_MISSING);
	sfit_text_free(&config);
	sfit_text_free(&saved);
	sfit_text_free(&unsaved);
	sfit_text_free(&acted_on.content);
	sfit_text_free(&previous.content);
}
