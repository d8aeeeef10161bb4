// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/accounting/filter.h"

#include "client/session.h"

#include <argz.h>
#include <errno.h>
#include <pwd.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define DEFAULT_PERIOD (7 * 24 * 3600)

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

static bool add_user(struct sfit_filter *filter, const char *user, struct sfit_text *why)
{
	const struct passwd *entry = getpwnam(user);
	char uid[16];

	if (entry) {
		snprintf(uid, sizeof(uid), "%u", entry->pw_uid);
		return sfit_strings_add(&filter->uids, uid, why);
	}
	// A number also finds the jobs of a user who has left.
	if (user[strspn(user, "0123456789")])
		return refuse(why, user, "is not a user");
	return sfit_strings_add(&filter->uids, user, why);
}

static bool add_state(struct sfit_filter *filter, const char *name, struct sfit_text *why)
{
	for (unsigned i = 0; sfit_state_at(i); i++) {
		if (strcasecmp(name, sfit_state_at(i)->name) == 0 ||
		    strcasecmp(name, sfit_state_at(i)->abbreviation) == 0) {
			filter->states |= 1U << i;
			return true;
		}
	}
	refuse(why, name, "is not a job state; use one of");
	for (unsigned i = 0; sfit_state_at(i); i++)
		sfit_text_printf(why, " %s", sfit_state_at(i)->abbreviation);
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
	time_t start = filter->start ? filter->start : sfit_filter_end(filter) - DEFAULT_PERIOD;

	return start < 1 ? 1 : start;
}

void sfit_filter_free(struct sfit_filter *filter)
{
	free(filter->uids.argz);
	free(filter->accounts.argz);
	free(filter->partitions.argz);
	free(filter->names.argz);
	free(filter->clusters.argz);
	*filter = (struct sfit_filter){0};
}
