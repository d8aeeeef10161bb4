// SPDX-License-Identifier: GPL-2.0-or-later
#include "job_submit/cache/owners.h"

#include "common/util/file.h"

#include <fcntl.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>

// The saved file is this line, then "UID:USER:GROUP:GROUP..." for each user. One without
// groups is a user whose groups were not asked for.
#define FILE_HEADER "sfit-owners 1"
#define FILE_LIMIT (256 << 20)

#define REFRESH_SECONDS 600
#define REFRESHES_PER_ROUND 100
#define ROUND_MS 1000

struct entry {
	uid_t uid;
	char *names; // as sfit_names_of() gives them
	bool has_groups;
	time_t checked; // 0 when due
};

// Only the worker changes the entries, so it reads them without the lock.
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct entry *entries; // sorted by uid
static size_t entry_count;
static uid_t missed[64];
static size_t missed_count;
static char *expected_users, *expected_groups;
static bool expectations_changed;
static atomic_int depth;

// Only the thread uses these.
static struct sfit_text path;
static bool unsaved;
static time_t last_survey;

// The index of the user's entry, or where to insert it.
static size_t place_of(uid_t uid)
{
	size_t low = 0, high = entry_count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (entries[middle].uid < uid)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static struct entry *find(uid_t uid)
{
	size_t place = place_of(uid);

	return place < entry_count && entries[place].uid == uid ? &entries[place] : NULL;
}

static struct entry *insert(uid_t uid)
{
	size_t place = place_of(uid);
	struct entry *grown = reallocarray(entries, entry_count + 1, sizeof(*grown));

	if (!grown)
		return NULL;
	entries = grown;
	memmove(&entries[place + 1], &entries[place], (entry_count++ - place) * sizeof(*entries));
	entries[place] = (struct entry){.uid = uid};
	return &entries[place];
}

// Takes over `names`.
static void store(uid_t uid, char *names, bool has_groups)
{
	pthread_mutex_lock(&lock);

	struct entry *entry = find(uid);

	if (!entry)
		entry = insert(uid);
	if (entry) {
		char *old = entry->names;

		unsaved |= !old || strcmp(old, names) != 0;
		entry->names = names;
		entry->has_groups = has_groups;
		names = old;
	}
	pthread_mutex_unlock(&lock);
	free(names);
}

// While the name service is down, the last answer stays in use.
static void refresh(uid_t uid)
{
	bool with_groups = depth == SFIT_NAMES_AND_GROUPS;
	char *names = sfit_names_of(uid, with_groups);

	if (names)
		store(uid, names, with_groups);

	struct entry *entry = find(uid);

	if (entry)
		entry->checked = time(NULL);
}

static void learn(uid_t uid)
{
	if (!find(uid))
		refresh(uid);
}

static void learn_missed(void)
{
	uid_t uids[SFIT_COUNT(missed)];

	pthread_mutex_lock(&lock);
	size_t count = missed_count;
	memcpy(uids, missed, sizeof(uids));
	missed_count = 0;
	pthread_mutex_unlock(&lock);

	for (size_t i = 0; i < count; i++)
		learn(uids[i]);
}

static void visit_lines(char *const *shared, void (*visit)(const char *, void (*)(uid_t)))
{
	pthread_mutex_lock(&lock);
	char *lines = *shared ? strdup(*shared) : NULL;
	pthread_mutex_unlock(&lock);

	for (char *rest = lines, *name; (name = strsep(&rest, "\n"));)
		if (*name)
			visit(name, learn);
	free(lines);
}

static bool changed_since(const char *file, time_t when)
{
	struct stat status;

	return stat(file, &status) == 0 && status.st_ctime >= when && status.st_ctime <= time(NULL);
}

// Groups that are no longer refreshed must not count once a later policy tests them again.
static void forget_groups(void)
{
	for (size_t i = 0; i < entry_count; i++) {
		char *name = entries[i].has_groups
				     ? strndup(entries[i].names, strcspn(entries[i].names, ":"))
				     : NULL;

		if (name)
			store(entries[i].uid, name, false);
	}
}

// A change of the expected names, /etc/passwd or /etc/group makes every entry due at once.
static void survey_if_due(time_t now)
{
	pthread_mutex_lock(&lock);
	bool changed = expectations_changed;
	expectations_changed = false;
	pthread_mutex_unlock(&lock);

	if (changed && depth != SFIT_NAMES_AND_GROUPS)
		forget_groups();
	if (depth == SFIT_NAMES_FOR_LOG)
		return;
	changed |= changed_since("/etc/passwd", last_survey);
	changed |= changed_since("/etc/group", last_survey);
	if (!changed && labs(now - last_survey) < REFRESH_SECONDS)
		return;
	last_survey = now;
	for (size_t i = 0; changed && i < entry_count; i++)
		entries[i].checked = 0;
	sfit_names_each_local_user(learn);
	visit_lines(&expected_users, sfit_names_visit_user);
	visit_lines(&expected_groups, sfit_names_each_member);
}

// The oldest entries first, so that at a large site every user is reached.
static void refresh_due(time_t now)
{
	for (int round = 0; round < REFRESHES_PER_ROUND && entry_count; round++) {
		const struct entry *oldest = entries;

		for (size_t i = 1; i < entry_count; i++)
			if (entries[i].checked < oldest->checked)
				oldest = &entries[i];
		if (labs(now - oldest->checked) < REFRESH_SECONDS)
			return;
		refresh(oldest->uid);
	}
}

static void save(void)
{
	sfit_auto_text text = {0};

	sfit_text_add(&text, FILE_HEADER "\n");
	for (size_t i = 0; i < entry_count; i++)
		sfit_text_printf(&text, "%u:%s\n", entries[i].uid, entries[i].names);
	if (!text.failed &&
	    !sfit_file_replace(AT_FDCWD, sfit_text_str(&path), 0600, text.data, text.length))
		slurm_error("sfit: cannot save group memberships in %s: %m", sfit_text_str(&path));
	unsaved = false;
}

static void load(void)
{
	sfit_auto_text text = {0};

	sfit_text_truncate(&path, 0);
	sfit_text_printf(&path, "%s/sfit/owners", sfit_paths.state);
	char *rest = sfit_file_read(AT_FDCWD, sfit_text_str(&path), FILE_LIMIT, &text) ? text.data
										       : NULL;

	if (rest && strcmp(strsep(&rest, "\n"), FILE_HEADER) != 0)
		rest = NULL;
	for (char *line; (line = strsep(&rest, "\n"));) {
		char *end, *names;
		uid_t uid = (uid_t)strtoul(line, &end, 10);

		if (end != line && *end == ':' && (names = strdup(end + 1)))
			store(uid, names, strchr(names, ':'));
	}
	unsaved = false;
}

static unsigned do_round(void)
{
	learn_missed();
	survey_if_due(time(NULL));
	if (depth != SFIT_NAMES_FOR_LOG)
		refresh_due(time(NULL));
	if (unsaved)
		save();
	return ROUND_MS;
}

// The name service can hang.
struct sfit_worker sfit_owners_worker =
	SFIT_WORKER(.name = "sfit-owners", .begin = load, .step = do_round, .may_hang = true);

static bool is_same(const char *known, const char *lines)
{
	return known && strcmp(known, lines) == 0;
}

enum sfit_owner_depth sfit_owners_depth(void)
{
	return (enum sfit_owner_depth)depth;
}

void sfit_owners_expect(enum sfit_owner_depth wanted, const char *users, const char *groups)
{
	pthread_mutex_lock(&lock);
	expectations_changed |= depth != (int)wanted || !is_same(expected_users, users) ||
				!is_same(expected_groups, groups);
	depth = (int)wanted;
	free(expected_users);
	free(expected_groups);
	expected_users = strdup(users);
	expected_groups = strdup(groups);
	pthread_mutex_unlock(&lock);
	sfit_worker_wake(&sfit_owners_worker);
}

struct sfit_owner *sfit_owner_find(uid_t uid)
{
	pthread_mutex_lock(&lock);

	const struct entry *entry = find(uid);
	struct sfit_owner *owner = entry ? sfit_owner_parse(entry->names) : NULL;
	bool repeated = missed_count && missed[missed_count - 1] == uid;

	if (owner)
		owner->groups_known = entry->has_groups;
	if (!entry && !repeated && missed_count < SFIT_COUNT(missed))
		missed[missed_count++] = uid;
	pthread_mutex_unlock(&lock);
	if (!entry)
		sfit_worker_wake(&sfit_owners_worker);
	return owner;
}
