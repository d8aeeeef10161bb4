// SPDX-License-Identifier: GPL-2.0-or-later
#include "client/filter.h"

#include "client/session.h"

#include <argz.h>
#include <errno.h>
#include <fnmatch.h>
#include <pwd.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define DEFAULT_PERIOD ((time_t)7 * 24 * 3600)

static bool refuse(struct sfit_text *why, const char *word, const char *reason)
{
	sfit_text_add(why, "\"");
	sfit_text_add_escaped(why, word);
	return sfit_fail(why, "\" %s", reason);
}

bool sfit_strings_add(struct sfit_strings *strings, const char *list, struct sfit_text *why)
{
	// An empty list would select everything.
	if (!list[strspn(list, ",")])
		return sfit_fail(why, "the list is empty");
	if (argz_add_sep(&strings->argz, &strings->length, list + strspn(list, ","), ',') != 0)
		return sfit_fail(why, "out of memory");
	return true;
}

static bool add_each(struct sfit_filter *filter, const char *list, struct sfit_text *why,
		     bool (*add)(struct sfit_filter *, const char *, struct sfit_text *))
{
	struct sfit_strings strings = {0};
	bool ok = sfit_strings_add(&strings, list, why);

	for (char *word = NULL; ok && (word = argz_next(strings.argz, strings.length, word));)
		ok = !*word || add(filter, word, why);
	free(strings.argz);
	return ok;
}

bool sfit_filter_add_uid(struct sfit_filter *filter, uint32_t uid, struct sfit_text *why)
{
	char number[16];

	snprintf(number, sizeof(number), "%u", uid);
	return sfit_strings_add(&filter->uids, number, why);
}

static bool add_user(struct sfit_filter *filter, const char *user, struct sfit_text *why)
{
	const struct passwd *entry = getpwnam(user);

	if (entry)
		return sfit_filter_add_uid(filter, entry->pw_uid, why);
	// A number also finds the jobs of a user who has left.
	if (user[strspn(user, "0123456789")])
		return refuse(why, user, "is not a user");
	return sfit_strings_add(&filter->uids, user, why);
}

static bool add_state(struct sfit_filter *filter, const char *name, struct sfit_text *why)
{
	for (unsigned i = 0; sfit_states[i].name; i++) {
		if (strcasecmp(name, sfit_states[i].name) == 0 ||
		    strcasecmp(name, sfit_states[i].abbreviation) == 0) {
			filter->states |= 1U << i;
			return true;
		}
	}
	refuse(why, name, "is not a job state; use one of");
	for (unsigned i = 0; sfit_states[i].name; i++)
		sfit_text_printf(why, " %s", sfit_states[i].abbreviation);
	return false;
}

bool sfit_filter_add_users(struct sfit_filter *filter, const char *list, struct sfit_text *why)
{
	return add_each(filter, list, why, add_user);
}

bool sfit_filter_add_states(struct sfit_filter *filter, const char *list, struct sfit_text *why)
{
	return add_each(filter, list, why, add_state);
}

bool sfit_filter_has_globs(const struct sfit_filter *filter)
{
	const struct sfit_strings *names = &filter->names;

	for (char *name = NULL; (name = argz_next(names->argz, names->length, name));) {
		if (strpbrk(name, "*?["))
			return true;
	}
	return false;
}

// A name such as "x[1]" also matches itself. Case does not matter, as in slurmdbd's own search.
static bool any_matches(const struct sfit_strings *globs, const char *text)
{
	for (char *glob = NULL; (glob = argz_next(globs->argz, globs->length, glob));) {
		if (strcasecmp(glob, text) == 0 || fnmatch(glob, text, FNM_CASEFOLD) == 0)
			return true;
	}
	return false;
}

// "run.sh" also stands for "run.sh in /home/ann/maps".
static bool any_names_kind(const struct sfit_strings *globs, struct sfit_kind kind)
{
	char *place = strstr(kind.name, SFIT_KIND_PLACE "/");
	const bool names_all = *kind.name && any_matches(globs, kind.name);

	if (place)
		*place = '\0';
	return names_all || (place && any_matches(globs, kind.name));
}

bool sfit_filter_picks(const struct sfit_filter *filter, const struct sfit_attempt *job)
{
	if (filter->kinds.length && !any_names_kind(&filter->kinds, job->kind))
		return false;
	return !sfit_filter_has_globs(filter) || any_matches(&filter->names, job->name);
}

bool sfit_filter_passes(const struct sfit_filter *filter, const struct sfit_attempt *job)
{
	return (!filter->states || filter->states & sfit_state_bit(job->state_code)) &&
	       (!job->end || job->end >= filter->start) &&
	       (!filter->end || job->submit < filter->end) && sfit_filter_picks(filter, job);
}

bool sfit_filter_parse_time(const char *text, time_t *time, struct sfit_text *why)
{
	struct sfit_capture capture;

	sfit_capture_begin(&capture);
	errno = 0;
	*time = slurm_parse_time(text, 1);
	sfit_capture_end(&capture, NULL);
	if (errno == ESLURM_INVALID_TIME_VALUE || !*text)
		return refuse(why, text,
			      "is not a time; try 2025-01-31, 2025-01-31T08:00 or now-3days");
	// 0 would mean that no time was given.
	if (*time < 1)
		*time = 1;
	return true;
}

time_t sfit_filter_end(const struct sfit_filter *filter)
{
	time_t after_now = time(NULL) + 1;

	return filter->end && filter->end < after_now ? filter->end : after_now;
}

time_t sfit_filter_start(const struct sfit_filter *filter)
{
	time_t period = filter->is_for_kinds ? SFIT_KIND_SECONDS : DEFAULT_PERIOD;
	time_t start = filter->start ? filter->start : sfit_filter_end(filter) - period;

	return start < 1 ? 1 : start;
}

void sfit_filter_free(struct sfit_filter *filter)
{
	free(filter->uids.argz);
	free(filter->accounts.argz);
	free(filter->partitions.argz);
	free(filter->names.argz);
	free(filter->kinds.argz);
	free(filter->clusters.argz);
	*filter = (struct sfit_filter){0};
}
